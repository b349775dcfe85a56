// A repeat is each row of a key after the first, whether the raw table still shows it or its engine has erased it.
import { between, type Count, exactly, isPoint, sum, term, upTo } from '../../model/count.ts';
import type { Evidence, TableEvidence } from '../../model/evidence.ts';
import type { Flow } from '../../model/flow.ts';
import { sharesBusinessGrain, sharesRows } from '../../model/pipeline.ts';
import { repeatsAcrossShards } from './across-shards.ts';
import { keysThatAre } from './books.ts';
import { measureErased, NOTHING_ERASED, unplaced } from './erased.ts';
import { repeatsInSums, sumsRows } from './summed.ts';

function unseenInTable(
  { nullKeys, conflictingKeys: keys, removesRepeats }: TableEvidence,
  { pipeline }: Evidence,
): Count {
  return sum(
    !!nullKeys && term({ code: 'null-keys', rows: nullKeys }, upTo(nullKeys), 'row-key'),
    !!keys && term({ code: 'conflicting-keys', keys }, { ...upTo(Infinity), likely: between(0, keys) }, 'inserted-at'),
    !!pipeline.raw?.deleted && term({ code: 'deleted-unread' }, { ...upTo(Infinity), likely: between(0, 0) }),
    removesRepeats && term({ code: 'removes-repeats' }, upTo(Infinity), 'raw-table'),
  );
}

/** part_log knows no `where`, so the stage is given its share of what was erased, though any part may be its own. */
function shareOf(erased: Count, rows: number, filteredRows: number): Count {
  if (filteredRows === 0 || erased.value === 0) return erased;
  const value = Math.ceil((erased.value * rows) / (rows + filteredRows));
  const taken = term(
    { code: 'filter-unknown', rows: filteredRows },
    {
      value: value - erased.value,
      likely: between(value - erased.value, 0),
      possible: between(-erased.possible.low, 0),
    },
    'kafka-stages',
  );
  return sum(erased, taken);
}

/** Whether repeats may be gone from the rows that were read, and not merely hard to tell among them. */
export const mayBeGone = ({ terms }: Count): boolean =>
  terms.some(({ reason, rows }) => reason.code !== 'raw-rows' && !isPoint(rows));

export function measureRepeats(evidence: Evidence): Pick<Flow, 'repeats' | 'surplus' | 'erased'> {
  const { pipeline, stages, comparison } = evidence;
  const { raw } = stages;
  if (!raw) return { surplus: [] };
  const business = sharesBusinessGrain(pipeline) ? stages.business : undefined;
  const across = repeatsAcrossShards(evidence, raw);
  const present = (raw.repeatedRows ?? 0) + across.value;
  const base = business?.rows ?? raw.rows - present;
  const timing = business ? (comparison?.timingSurplus ?? 0) : 0;
  const beyondBooks = raw.rows - base - timing;
  // With a key, lost rows hide no repeat. Without one, the count is all that there is, and a shortfall shows too.
  let others = raw.repeatedRows === undefined ? beyondBooks : Math.max(beyondBooks - present, 0);
  // Under `version` a key counts once, so one that the books lack has missed a change. `deviation` judges it.
  if (pipeline.raw?.version && others > 0)
    others = sharesRows(pipeline) ? 0 : Math.max(others - keysThatAre(evidence, 'extra'), 0);

  let { erased, logged, dropped } = evidence.merges ? measureErased(evidence, evidence.merges) : NOTHING_ERASED;
  // Without a key, any row may be a repeat that stands in for a lost one.
  const hidden = raw.repeatedRows === undefined ? raw.rows : 0;
  const inTable = (value: number): Count =>
    term({ code: 'raw-rows' }, { ...exactly(value), possible: between(value, value + hidden) });
  let held = sum(inTable(raw.repeatedRows ?? 0), across);
  // Nobody has said that this table takes one row for each key. Its rows may be partial sums, unless the books show more.
  if (pipeline.rawIsInherited && sumsRows(raw)) {
    const rows = present + Math.max(others, 0) + (erased?.rows ?? 0) + (erased?.zeroOrRepeatedRows ?? 0);
    const inSums = repeatsInSums(evidence, rows);
    if (present + others + logged.value + dropped.value > inSums.low) {
      const rolledUp = unplaced({ code: 'roll-up' }, rows, inSums, 'raw-table');
      [held, others, logged, dropped] = [inTable(0), 0, logged.value ? sum() : logged, rolledUp];
      if (erased && erased.meaning !== 'unknown')
        erased = { ...erased, meaning: 'upperBound', notes: [{ code: 'roll-up' }] };
    }
  }

  const filteredRows = erased?.filteredRows ?? 0;
  const repeats = sum(held, shareOf(logged, base, filteredRows), dropped, unseenInTable(raw, evidence));
  const late = timing > 0 && term({ code: 'timing-surplus', rows: timing }, {});
  const surplus = [{ count: sum(repeats, exactly(others), late), base: exactly(base) }];
  if (filteredRows > 0) surplus.push({ count: sum(held, logged, dropped), base: exactly(base + filteredRows) });
  return { repeats, surplus, erased };
}
