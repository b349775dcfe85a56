import { beyondNoise } from '../../model/count.ts';
import { type CauseRule, roughlyEqual, type Suspicion } from './facts.ts';

export default {
  hop: 'sink',
  kind: 'repeats',
  find(facts): Suspicion {
    const {
      stages: { kafka },
      gainedBySink = 0,
      checks,
    } = facts;
    if (!kafka?.abortedRows || gainedBySink <= 0) return undefined;
    const { rows, abortedRows } = kafka;
    const fits =
      gainedBySink === abortedRows ||
      (beyondNoise(gainedBySink, rows) && roughlyEqual(gainedBySink, abortedRows, rows));
    return fits && Object.values(checks).some(({ ruling }) => ruling !== 'pass')
      ? { basis: 'inferred', rows: abortedRows }
      : undefined;
  },
} satisfies CauseRule;
