// What else a run should fetch, given what it has. Cheap counts come first, and a closer look only where it can matter.
import type { Evidence } from '../model/evidence.ts';
import { isZero } from '../model/figures.ts';
import type { Findings } from '../model/findings.ts';
import { FETCHED_NEEDS, type FetchedNeed } from '../model/needs.ts';
import { comparability } from '../model/pipeline.ts';
import { keysThatAre } from './measure/books.ts';
import { unexplainedRows } from './measure/late.ts';
import { mayBeGone } from './measure/repeats.ts';
import { carriesChanges, keysLike } from './measure/traces.ts';

export function needsOf(evidence: Evidence, { checks, flow }: Findings): FetchedNeed[] {
  const { pipeline, stages } = evidence;
  const { kafka, raw, aggregate } = stages;
  const { repeats, surplus, deviations } = flow;
  const mayRepeat = (surplus[0]?.count.possible.high ?? 1) > 0;
  const isHidden = repeats !== undefined && !pipeline.raw?.version && mayBeGone(repeats);
  const hasRepeats = !!repeats?.value;
  // A script would remove rows that are only partial sums.
  const areCertain = hasRepeats && repeats.possible.low >= (raw?.repeatedRows ?? 0);
  const staleKeys = carriesChanges(evidence) ? keysThatAre(evidence, 'changed', 'extra') : 0;
  const notInKafka = (flow.missing?.value ?? 0) - (flow.lookup?.found ?? 0) + keysLike(flow.traced, { fate: 'unsent' });
  const repeatsAccountedFor = (kafka?.repeatedRows ?? Infinity) + Math.max(flow.gainedBySink?.value ?? 0, 0);
  const besideChecks: Record<FetchedNeed, unknown> = {
    // Raw rows that show every repeat, and show none, leave nothing to find in Kafka.
    'kafka-repeats': pipeline.kafka?.key && (mayRepeat || staleKeys),
    'kafka-sample': kafka?.accuracy !== 'exact',
    // Only an exact count tells keys that the sink dropped from keys that left the table.
    'kafka-scan': kafka?.accuracy !== 'exact' && flow.lookup?.found,
    'sink-lag': pipeline.kafka?.group,
    'days-beside': unexplainedRows(evidence),
    'earlier-reports': checks.ingestion?.ruling === 'fail' || (kafka?.rows === 0 && stages.business?.rows),
    'shard-keys': false,
    // Totals that agree can still hide a doubled payment behind a doubled refund.
    'summing-engines':
      raw && aggregate && (hasRepeats || isHidden || deviations.some(({ total }) => !isZero(total.net))),
    'repeat-times': areCertain && raw?.repeatedRows && pipeline.raw?.insertedAt,
    // Where repeats are no fault, nothing may offer to delete them.
    'repair-plan': areCertain && !pipeline.skip?.includes('duplicates'),
    'key-lookup': kafka && (keysThatAre(evidence, 'missing') || (pipeline.kafka?.key && staleKeys)),
    'held-inserts':
      pipeline.raw?.insertedAt &&
      !raw?.collapsesRows &&
      keysLike(flow.traced, { agreesWith: 'books', fate: 'unknown' }),
    // It is set against the books' newest rows, which the comparison finds.
    'feed-position': kafka && notInKafka > 0 && (evidence.comparison || !comparability(pipeline).against),
    'later-repeats': (repeats?.value ?? 0) > repeatsAccountedFor,
  };
  const ofChecks = Object.values(checks).flatMap(({ needs }) => needs);
  return FETCHED_NEEDS.filter((need) => besideChecks[need] || ofChecks.includes(need));
}
