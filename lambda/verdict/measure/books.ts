// The warehouse against the books: by their totals, and by their keys.
import { between, type Count, exactly } from '../../model/count.ts';
import type { Evidence } from '../../model/evidence.ts';
import type { Deviation } from '../../model/flow.ts';
import { sumOf } from '../../model/lists.ts';
import { amountIn, type DifferenceKind, totalsOf } from '../../model/report.ts';

/** Whether the bridge tells what became of each key. Sides that write their keys in different ways tell nothing. */
export const knowsKeys = ({ comparison }: Evidence): boolean =>
  comparison !== undefined && comparison.unfinished === undefined && !comparison.noCommonKey;

export const keysOnlyInColumns = (evidence: Evidence): number =>
  knowsKeys(evidence) ? (evidence.comparison?.keysDifferingOnlyInColumns ?? 0) : 0;

/** A key is `changed` here only in its amount or currency: one that differs only in columns tells of no row or sum. */
export function keysThatAre(evidence: Evidence, ...kinds: DifferenceKind[]): number {
  if (!knowsKeys(evidence)) return 0;
  const keys = sumOf(evidence.bridge, (lines) => sumOf(kinds, (kind) => lines[kind].rows));
  return kinds.includes('changed') ? keys - keysOnlyInColumns(evidence) : keys;
}

export function measureDeviations(evidence: Evidence): Deviation[] {
  const { pipeline, stages } = evidence;
  const { business, raw } = stages;
  if (pipeline.skip?.includes('deviation')) return [];
  const hasLikeAmounts = pipeline.raw?.amount !== undefined && !pipeline.raw.currency === !pipeline.business?.currency;
  return (totalsOf(evidence) ?? []).map((total) => {
    const { unit, currency, books, net } = total;
    const rawTotal =
      unit === 'money' ? hasLikeAmounts && amountIn(raw?.amounts, currency) : !raw?.finerGrain && String(raw?.rows);
    const base = unit === 'money' && business?.grossAmounts ? amountIn(business.grossAmounts, currency) : books;
    return { total, count: exactly(net), base: exactly(base), raw: (raw && rawTotal) || undefined };
  });
}

/** The books' rows, less the raw table's distinct ones. */
export function rowsShort({ stages: { business, raw } }: Evidence): number | undefined {
  if (!business || !raw || raw.finerGrain) return undefined;
  return Math.max(business.rows - raw.rows + (raw.repeatedRows ?? 0), 0);
}

export function measureMissing(evidence: Evidence): Count | undefined {
  if (knowsKeys(evidence)) return exactly(keysThatAre(evidence, 'missing'));
  const short = rowsShort(evidence);
  // Without keys, other rows can stand in for any number of lost ones.
  return short === undefined
    ? undefined
    : { ...exactly(short), possible: between(0, evidence.stages.business?.rows ?? 0) };
}
