import { exactly, type Share } from '../../model/count.ts';
import type { Evidence, TableEvidence } from '../../model/evidence.ts';
import { ratio, subtract } from '../../model/figures.ts';
import type { Flow } from '../../model/flow.ts';
import { judgesRawRows, sharesBusinessGrain, type Threshold } from '../../model/pipeline.ts';
import { type Amount, amountIn } from '../../model/report.ts';
import { isWorse, judge, worstOf } from '../judge.ts';
import { because, type CheckRule, empty, type Ruled, unreadable } from './check.ts';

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

function inRawRows({ stages, pipeline }: Evidence, { surplus: [own, unfiltered] }: Flow): Ruled {
  const needsBooks = sharesBusinessGrain(pipeline);
  const { raw } = stages;
  const business = needsBooks ? stages.business : undefined;
  const unread = needsBooks ? unreadable('business', 'raw') : unreadable('raw');
  if (!raw || !own) return unread;

  const threshold = pipeline.thresholds.duplicates;
  const amounts = own.count.value > 0 ? duplicatedAmounts(raw, business) : [];
  const dearest = amounts.find(({ amount }) => judge(exactly(amount), { most: threshold.amount }).ruling === 'fail');
  const ruled = held(own, threshold);
  const judged = worstOf(
    ruled,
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
    // Beside the raw rows, Kafka counts only for the repeats that were found in it.
    if (!flow.topicRepeats?.count.value) return inTable;
    const inKafka = inTopics(evidence, flow);
    const [first, second] = isWorse(inKafka.ruling, inTable.ruling) ? [inKafka, inTable] : [inTable, inKafka];
    return { ...worstOf(first, second), value: first.value };
  },
};
