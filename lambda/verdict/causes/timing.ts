import { isZero } from '../../model/figures.ts';
import { keysThatAre } from '../measure/books.ts';
import type { CauseRule, Facts, Suspicion } from './facts.ts';

/** Whether rows that crossed midnight make up all that the bridge holds, if it holds anything. */
export const differsOnlyInTiming = (facts: Facts): boolean =>
  facts.bridge.length > 0 &&
  facts.bridge.every(
    ({ missing, extra, duplicated, changed, unexplained }) =>
      missing.rows + extra.rows + duplicated.rows + changed.rows === 0 && isZero(unexplained.amount),
  );

export default {
  hop: 'unknown',
  kind: 'fault',
  find(facts): Suspicion {
    const rows = keysThatAre(facts, 'timing');
    const isNamed =
      rows > 0 && facts.checks.deviation?.ruling === 'fail' && differsOnlyInTiming(facts) && !facts.isShifted;
    return isNamed ? { basis: 'observed', rows } : undefined;
  },
} satisfies CauseRule;
