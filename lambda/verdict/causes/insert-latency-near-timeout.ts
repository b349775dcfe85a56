import { type CauseRule, gainsMore, type Suspicion } from './facts.ts';

export default {
  kind: 'warning',
  find(facts): Suspicion {
    return facts.signal('insert-latency')?.status === 'warn' ? { basis: 'observed' } : undefined;
  },
  couldHarm: (facts) => gainsMore(facts) && facts.timedOut,
} satisfies CauseRule;
