import { beyondNoise } from '../../model/count.ts';
import { type CauseRule, roughlyEqual, type Suspicion } from './facts.ts';
import { hiddenRepeats } from './hidden-repeats.ts';

export default {
  hop: 'sink',
  kind: 'repeats',
  find(facts): Suspicion {
    const { stages, checks } = facts;
    const { kafka } = stages;
    const gained = hiddenRepeats(facts) || (facts.gainedBySink ?? 0);
    if (!kafka?.abortedRows || gained <= 0) return undefined;
    const { rows, abortedRows } = kafka;
    const fits = gained === abortedRows || (beyondNoise(gained, rows) && roughlyEqual(gained, abortedRows, rows));
    return fits && Object.values(checks).some(({ ruling }) => ruling !== 'pass')
      ? { basis: 'inferred', rows: abortedRows }
      : undefined;
  },
} satisfies CauseRule;
