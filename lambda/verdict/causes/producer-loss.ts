import { type CauseRule, looksShifted, roughlyEqual, type Suspicion } from './facts.ts';

export default {
  hop: 'producer',
  kind: 'fault',
  find(facts): Suspicion {
    const { stages, gainedByProducer, missing, traced, isTelling } = facts;
    if (!stages.kafka || !stages.business || missing === 0 || looksShifted(facts)) return undefined;
    if (traced)
      return traced.absent > 0
        ? { basis: 'observed', rows: traced.absent, weight: traced.absent * traced.scale }
        : undefined;
    if (!stages.raw || !isTelling(gainedByProducer) || gainedByProducer > 0) return undefined;
    // Kafka's count is lower on a pipeline that sends only some rows, too; then the warehouse would not miss as many.
    const rows = -gainedByProducer;
    const areMissed = missing === undefined || missing >= rows || roughlyEqual(missing, rows, stages.kafka.rows);
    return areMissed ? { basis: 'inferred', rows } : undefined;
  },
} satisfies CauseRule;
