import { EDGE_NOISE, exactly, type Share, term, upTo } from '../../model/count.ts';
import type { Evidence, TableEvidence } from '../../model/evidence.ts';
import { ratio, subtract } from '../../model/figures.ts';
import type { Judgement } from '../../model/findings.ts';
import type { Flow } from '../../model/flow.ts';
import { judgesRawRows, sharesBusinessGrain, type Threshold } from '../../model/pipeline.ts';
import { type Amount, amountIn } from '../../model/report.ts';
import { isWorse, judge, worstOf } from '../judge.ts';
import { amountsAcrossShards } from '../measure/across-shards.ts';
import { surplusDespiteStaleness, unseenChanges } from '../measure/stale.ts';
import { because, type CheckRule, empty, onlyUndecided, type Ruled, unreadable } from './check.ts';

function held({ count, base }: Share, { ratio: above, rows: most }: Threshold): Ruled {
  const isOverRows = most !== undefined && count.possible.low > most;
  const judged = worstOf(
    { reasons: count.terms.map(({ reason }) => reason) },
    judge(count, { above, most }, base),
    isOverRows && because('fail', { code: 'over-rows', rows: most }),
  );
  return { ...judged, value: ratio(count.value, base.value) };
}

/** With a key, the amounts of the repeats; without one, all that shows is the gap between the totals. */
function duplicatedAmounts(raw: TableEvidence, business: TableEvidence | undefined): Amount[] {
  if (raw.repeatedAmounts) return raw.repeatedAmounts;
  if (!business || raw.rows <= business.rows) return [];
  return raw.amounts.map(({ currency, amount }) => ({
    currency,
    amount: subtract(amount, amountIn(business.amounts, currency)).replace('-', ''),
  }));
}

/** Ingestion judges the rows that are out of sight, but its limit is on messages, which may far outnumber the books' rows. */
function withinEstimate({ stages, pipeline }: Evidence, { gainedBySink }: Flow, own: Share): Judgement | false {
  const unseen = own.count.terms.find(({ reason }) => reason.code === 'out-of-sight');
  if (!unseen || !gainedBySink || stages.kafka?.accuracy !== 'estimate') return false;
  const rows = upTo(Math.min(unseen.rows.high, Math.max(gainedBySink.likely.high, 0)));
  const tolerance = { above: pipeline.thresholds.duplicates.ratio, noise: EDGE_NOISE };
  return judge(term(unseen.reason, rows, 'kafka-repeats'), tolerance, own.base);
}

function inRawRows(evidence: Evidence, flow: Flow): Ruled {
  const { stages, pipeline } = evidence;
  const [own, unfiltered] = flow.surplus;
  const needsBooks = sharesBusinessGrain(pipeline);
  const { raw } = stages;
  const business = needsBooks ? stages.business : undefined;
  const unread = needsBooks ? unreadable('business', 'raw') : unreadable('raw');
  if (!raw || !own) return unread;

  const threshold = pipeline.thresholds.duplicates;
  const unseen = needsBooks ? unseenChanges(evidence, 'business', 'raw') : unseenChanges(evidence, 'raw');
  if (unseen) {
    const proven = held(surplusDespiteStaleness(evidence, raw, flow), threshold);
    return proven.ruling === 'fail' ? proven : needsBooks && !business ? unread : onlyUndecided(unseen);
  }
  const amounts = own.count.value > 0 ? [...duplicatedAmounts(raw, business), ...amountsAcrossShards(evidence)] : [];
  const dearest = amounts.find(({ amount }) => judge(exactly(amount), { most: threshold.amount }).ruling === 'fail');
  const ruled = held(own, threshold);
  const judged = worstOf(
    ruled,
    withinEstimate(evidence, flow, own),
    unfiltered && held(unfiltered, threshold).ruling === 'fail' && { ruling: 'fail' },
    dearest && because('fail', { code: 'over-amount', ...dearest }),
    raw.rows === 0 && { ruling: 'warn' },
  );
  // With the books out of reach, repeats alone can still prove a failure, though never a pass.
  if (needsBooks && !business && judged.ruling !== 'fail') return unread;
  if (raw.rows === 0 && own.base.value === 0)
    return business ? empty(pipeline, 'business', 'raw') : empty(pipeline, 'raw');
  return { ...judged, value: ruled.value };
}

function inTopics({ stages: { kafka }, pipeline }: Evidence, { topicRepeats }: Flow): Ruled {
  if (!kafka || !topicRepeats) return unreadable('kafka');
  if (kafka.rows === 0 && kafka.accuracy === 'exact') return empty(pipeline, 'kafka');
  const ruled = held(topicRepeats, pipeline.thresholds.duplicates);
  return kafka.repeatedRows === undefined ? { ...ruled, value: null } : ruled;
}

export const duplicates: CheckRule = {
  limits: ({ thresholds }) => ({ below: null, above: thresholds.duplicates.ratio }),
  rule(evidence, flow): Ruled {
    if (!judgesRawRows(evidence.pipeline)) return inTopics(evidence, flow);
    const inTable = inRawRows(evidence, flow);
    // Beside the raw rows, Kafka counts for the repeats that were found in it, or that only it could show.
    const { repeats, topicRepeats: inTopic } = flow;
    const mayHide = evidence.pipeline.kafka?.key && repeats && repeats.possible.high > repeats.likely.high;
    if (!inTopic?.count.value && !(mayHide && inTopic?.count.possible.high)) return inTable;
    const inKafka = inTopics(evidence, flow);
    const [first, second] = isWorse(inKafka.ruling, inTable.ruling) ? [inKafka, inTable] : [inTable, inKafka];
    return { ...worstOf(first, second), value: first.value };
  },
};
