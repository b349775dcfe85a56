import { type CauseRule, gainsMore, type Suspicion } from './facts.ts';

export default {
  kind: 'warning',
  find(facts): Suspicion {
    const worse = [facts.signal('rejected-inserts'), facts.signal('delayed-inserts')].find(
      (one) => one?.status === 'warn',
    );
    // metric_log does not say into which table.
    return worse && { basis: 'log' in worse.pressure && worse.pressure.log === 'query_log' ? 'observed' : 'inferred' };
  },
  couldHarm(facts): boolean {
    if (gainsMore(facts)) return facts.timedOut;
    const hasLost = !!facts.missing || (facts.gainedBySink ?? 0) < 0;
    return hasLost && facts.signal('rejected-inserts')?.status === 'warn';
  },
} satisfies CauseRule;
