import { isZero } from '../../model/figures.ts';
import { sumOf } from '../../model/lists.ts';
import { keysOnlyInColumns, keysThatAre } from '../measure/books.ts';
import type { CauseRule, Facts, Suspicion } from './facts.ts';

/** Whether rows that crossed midnight make up all that the bridge holds, if it holds anything. */
export const differsOnlyInTiming = (facts: Facts): boolean =>
  facts.bridge.length > 0 &&
  facts.bridge.every(({ unexplained }) => isZero(unexplained.amount)) &&
  sumOf(facts.bridge, ({ missing, extra, duplicated, changed }) =>
    sumOf([missing, extra, duplicated, changed], ({ rows }) => rows),
  ) === keysOnlyInColumns(facts);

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
