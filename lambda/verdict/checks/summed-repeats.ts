// A Summing table drops rows of zero on insert, as well as repeats. Only the books tell them apart.
import Big from 'big.js';
import type { Pipeline } from '../../model/pipeline.ts';
import { amountIn, currenciesOf, type Report, type TableEvidence } from '../../model/report.ts';

export type KeyEvidence = Pick<Report, 'bridge' | 'comparison'>;

export interface SummedRepeats {
  /** The dropped rows that are shown to be repeats. */
  rows: number;
  /** Whether more of them may be. */
  isOpen: boolean;
}

function comparesRawAmounts({ comparison }: KeyEvidence, { business, raw, aggregate }: Pipeline): boolean {
  if (!comparison || comparison.unfinished !== undefined || !business?.amount) return false;
  return comparison.against === 'raw' || (raw?.source === aggregate?.source && raw?.table === aggregate?.table);
}

/** A row of zero leaves its key missing and the total as it was; a repeat does the opposite. */
function byTotals(dropped: number, raw: TableEvidence, business: TableEvidence | undefined): SummedRepeats {
  if (!business) return { rows: 0, isOpen: true };
  const missingKeys = Math.max(business.rows - (raw.rows - (raw.repeatedRows ?? 0)), 0);
  const gaps = currenciesOf([raw, business]).map((currency) =>
    Big(amountIn(raw.amounts, currency))
      .abs()
      .cmp(Big(amountIn(business.amounts, currency)).abs()),
  );
  if (missingKeys === dropped && gaps.every((gap) => gap === 0)) return { rows: 0, isOpen: false };
  const mayBeZeros = raw.erased?.filteredRows || (gaps.length > 0 && !gaps.includes(1));
  const rows = mayBeZeros ? 0 : Math.max(dropped - missingKeys, 0);
  return { rows, isOpen: rows < dropped };
}

/** A repeat leaves its key worth a multiple of the books' amount; a row of zero leaves no trace. */
export function summedRepeats(
  raw: TableEvidence,
  business: TableEvidence | undefined,
  keys: KeyEvidence,
  pipeline: Pipeline,
): SummedRepeats {
  const { erased, repeatedRows = 0 } = raw;
  const dropped = erased?.zeroOrRepeatedRows ?? 0;
  if (!erased || dropped === 0) return { rows: 0, isOpen: false };
  if (!comparesRawAmounts(keys, pipeline)) return byTotals(dropped, raw, business);

  const copies = (keys.comparison?.multiples ?? []).reduce((sum, it) => sum + (it.multiple - 1) * it.keys, 0);
  const rows = Math.min(Math.max(copies - repeatedRows - erased.rows, 0), dropped);
  // A key that is worth something else, or that the books lack, may be the sum of any number of rows.
  const mayHoldMore = keys.bridge.some(({ changed, extra }) => changed.rows + extra.rows > 0);
  // What merges erased may have been rows that `where` leaves out, and so none of these copies.
  const mayOverlap = copies > repeatedRows && erased.rows > 0 && !!erased.filteredRows;
  return { rows, isOpen: rows < dropped && (mayHoldMore || mayOverlap) };
}
