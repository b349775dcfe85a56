import { beyondNoise } from '../../model/count.ts';
import type { CauseRule, Suspicion } from './facts.ts';

export default {
  hop: 'sink',
  kind: 'fault',
  find(facts): Suspicion {
    const rows = facts.lag?.windowRows ?? 0;
    const somethingIsAmiss = Object.values(facts.checks).some(({ ruling }) => ruling !== 'pass');
    return somethingIsAmiss && beyondNoise(rows, facts.stages.kafka?.rows ?? 0)
      ? { basis: 'observed', rows }
      : undefined;
  },
} satisfies CauseRule;
