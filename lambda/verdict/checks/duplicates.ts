import Big from 'big.js';
import { exceeds, ratio, subtract } from '../../model/decimal.ts';
import { counted, grouped, money } from '../../model/figures.ts';
import type { Threshold } from '../../model/pipeline.ts';
import { type Pipeline, sharesBusinessGrain } from '../../model/pipeline.ts';
import {
  type Amount,
  amountIn,
  type Check,
  type StageError,
  type Stages,
  type TableEvidence,
} from '../../model/report.ts';
import { describeErasures, erasedRepeats, lacksErasures } from './erased.ts';
import { empty, finding, sentences, unreadable } from './finding.ts';
import { type KeyEvidence, summedRepeats } from './summed-repeats.ts';

/** With a key, the amounts of the repeats; without one, all that shows is the gap between the totals. */
function duplicatedAmounts(raw: TableEvidence, business: TableEvidence | undefined): Amount[] {
  if (raw.repeatedAmounts) return raw.repeatedAmounts;
  if (!business || raw.rows <= business.rows) return [];
  return raw.amounts.map(({ currency, amount }) => ({
    currency,
    amount: subtract(amount, amountIn(business.amounts, currency)).replace('-', ''),
  }));
}

function absoluteBreach(excess: number, amounts: Amount[], { rows, amount: limit }: Threshold): string | undefined {
  if (rows !== undefined && excess > rows) return `The limit is ${counted(rows, 'row')}.`;
  if (limit === undefined) return undefined;
  const over = amounts.find(({ amount }) => Big(amount).gt(limit));
  return over && `The duplicates are worth ${money(over.amount, over.currency)}; the limit is ${grouped(limit)}.`;
}

function describeCounts(raw: TableEvidence, business: TableEvidence | undefined): string {
  const against = business ? ` against ${grouped(business.rows)} in the books` : '';
  const held = `ClickHouse holds ${counted(raw.rows, 'row')}${against}`;
  if (raw.repeatedRows === undefined) return `${held}. Without a key, lost rows could hide as many repeats.`;
  if (raw.repeatedRows === 0) return `${held}; none ${raw.erased?.rows ? 'that is left ' : ''}is a repeat.`;
  return `${held}; ${grouped(raw.repeatedRows)} of them ${raw.repeatedRows === 1 ? 'is a repeat' : 'are repeats'}.`;
}

function blindSpotsOf({ nullKeys, conflictingKeys, doubts }: TableEvidence): string[] {
  const advice = 'if one of them records the insert, name it as insertedAt';
  return [
    ...(nullKeys ? [`The key is missing from ${counted(nullKeys, 'row')}, where repeats cannot be seen.`] : []),
    ...(conflictingKeys
      ? [`For ${counted(conflictingKeys, 'key')}, rows of one version differ in other columns; ${advice}.`]
      : []),
    ...doubts,
  ];
}

function judge(raw: TableEvidence, business: TableEvidence | undefined, pipeline: Pipeline, keys: KeyEvidence): Check {
  const threshold = pipeline.thresholds.duplicates;
  const limits = { below: null, above: threshold.ratio };
  const base = business?.rows ?? raw.rows - (raw.repeatedRows ?? 0);
  if (raw.rows === 0 && base === 0) {
    return empty(business ? 'the books or ClickHouse' : 'ClickHouse', pipeline.allowEmpty, limits);
  }

  const surplus = raw.rows - base;
  const excess = Math.max(surplus, raw.repeatedRows ?? surplus);
  const summed = summedRepeats(raw, business, keys, pipeline);
  const erased = erasedRepeats(raw, summed);
  // part_log knows no `where`, so erased rows are set against all the rows of their partitions: the two ratios add up.
  const erasedBase = base + (raw.erased?.filteredRows ?? 0);
  const [over, under] =
    erased > 0 && base > 0
      ? [Big(excess).times(erasedBase).plus(Big(erased).times(base)), Big(base).times(erasedBase)]
      : [excess + erased, erased > 0 && excess === 0 ? erasedBase : base];

  const breach = absoluteBreach(excess + erased, duplicatedAmounts(raw, business), threshold);
  const fails = breach !== undefined || exceeds(over, under, threshold.ratio);
  const blindSpots = blindSpotsOf(raw);
  const warns = excess + erased !== 0 || blindSpots.length > 0 || raw.rows === 0 || lacksErasures(raw, summed);
  const check = finding(
    fails ? 'fail' : warns ? 'warn' : 'pass',
    ratio(over, under),
    limits,
    sentences(describeCounts(raw, business), ...describeErasures(raw, erased, pipeline), breach, ...blindSpots),
  );
  return !fails && lacksErasures(raw, summed) ? { ...check, undecided: true } : check;
}

export function checkDuplicates(
  { business, raw }: Stages,
  errors: StageError[],
  pipeline: Pipeline,
  keys: KeyEvidence = { bridge: [] },
): Check {
  const needsBusiness = sharesBusinessGrain(pipeline);
  const limits = { below: null, above: pipeline.thresholds.duplicates.ratio };
  const unread = unreadable(needsBusiness ? ['business', 'raw'] : ['raw'], errors, limits);
  if (!raw) return unread;
  if (!needsBusiness) return judge(raw, undefined, pipeline, keys);
  if (business) return judge(raw, business, pipeline, keys);

  // With the books out of reach, repeats alone can still prove a failure, though never a pass.
  const alone = judge(raw, undefined, pipeline, keys);
  return alone.verdict === 'fail' ? alone : unread;
}
