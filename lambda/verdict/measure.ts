// The only place that says what a repeat, a loss or a gap between two stages is.
import { exactly, less, sum } from '../model/count.ts';
import type { Evidence } from '../model/evidence.ts';
import type { Flow } from '../model/flow.ts';
import { measureDeviations, measureMissing } from './measure/books.ts';
import { measureSlices, measureSums } from './measure/coverage.ts';
import { measureInserted, measureUnread } from './measure/inserted.ts';
import { measureLate } from './measure/late.ts';
import { measureLookup } from './measure/lookup.ts';
import { measureRedelivery } from './measure/redelivery.ts';
import { measureRepeats } from './measure/repeats.ts';
import { measureSent, measureTopicRepeats } from './measure/sent.ts';
import { measureSilence } from './measure/silence.ts';
import { carriesChanges, measureTraces } from './measure/traces.ts';

export function measure(evidence: Evidence): Flow {
  const { business, kafka, partLog, raw } = evidence.stages;
  const inserted = partLog && measureInserted(partLog);
  const { late, shift } = measureLate(evidence);
  const ownInserts = inserted && sum(inserted, shift);
  const sent = kafka && measureSent(kafka, ownInserts?.value);
  const beyondBooks = sent && business && !raw?.finerGrain ? less(sent, exactly(business.rows)) : undefined;
  // Every row has at least one change, so only a shortfall of them says anything.
  const isTelling = !carriesChanges(evidence) || (!kafka?.changes && (beyondBooks?.value ?? 0) <= 0);
  const counts: Flow = {
    deviations: measureDeviations(evidence),
    measures: measureSums(evidence),
    slices: measureSlices(evidence),
    missing: measureMissing(evidence),
    ...measureRepeats(evidence),
    sent,
    topicRepeats: kafka && measureTopicRepeats(kafka),
    inserted,
    late,
    gainedByProducer: isTelling ? beyondBooks : undefined,
    gainedBySink: sent && ownInserts && less(ownInserts, sent),
    unread: ownInserts && measureUnread(evidence, ownInserts),
    lookup: measureLookup(evidence),
    redelivery: measureRedelivery(evidence),
  };
  const traced = measureTraces(evidence, counts);
  return { ...counts, traced, silence: measureSilence(evidence, { ...counts, traced }) };
}
