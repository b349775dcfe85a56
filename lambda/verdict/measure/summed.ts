// A table that sums its rows keeps a repeat inside a sum, and drops rows of zero too. Only the books tell which is which.
import Big from 'big.js';
import { between, type Range } from '../../model/count.ts';
import type { Evidence, TableEvidence } from '../../model/evidence.ts';
import { sharesRows } from '../../model/pipeline.ts';
import { amountIn, currenciesOf } from '../../model/report.ts';
import { keysThatAre, knowsKeys, rowsShort } from './books.ts';

export const sumsRows = (raw: TableEvidence | undefined): boolean => /Summing|Aggregating/.test(raw?.engine ?? '');

/** The copies that the keys' amounts show, as whole multiples of the books'. Undefined where they were not compared. */
function copiesInSums(evidence: Evidence): number | undefined {
  const { pipeline, comparison, merges } = evidence;
  // Where rows of different keys are summed, a multiple may be other keys' amounts.
  if (merges && 'design' in merges && !merges.design.keepsKeysApart) return undefined;
  const isOfRaw = comparison?.against === 'raw' || sharesRows(pipeline);
  if (!knowsKeys(evidence) || !pipeline.business?.amount || !isOfRaw) return undefined;
  return comparison?.multiples.reduce((copies, { multiple, keys }) => copies + (multiple - 1) * keys, 0);
}

/** For each currency, whether the raw rows' total is larger in size than the books' (1), equal (0) or smaller. */
function totalsAgainstBooks({ pipeline, stages: { raw, business } }: Evidence): number[] {
  const size = (stage: TableEvidence | undefined, currency: string | null): Big =>
    Big(amountIn(stage?.amounts, currency)).abs();
  return pipeline.raw?.amount
    ? currenciesOf([raw, business]).map((code) => size(raw, code).cmp(size(business, code)))
    : [];
}

/** A key that is worth something else than the books say, or that they lack, may be the sum of any number of rows. */
const mayHoldMore = (evidence: Evidence): boolean => keysThatAre(evidence, 'changed', 'extra') > 0;

/** Where each key comes once, a key worth zero accounts for one row, and its repeats change no sum. */
function beyondZeroKeys(evidence: Evidence, rows: number): number {
  const zeros = knowsKeys(evidence) ? evidence.comparison?.droppedZeroKeys : rowsShort(evidence);
  return evidence.pipeline.rawIsInherited || zeros === undefined ? 0 : rows - zeros;
}

/** How many of `rows`, which may be partial sums, are repeats. `counted` repeats are in the sums, and not among them. */
export function repeatsInSums(evidence: Evidence, rows: number, counted = 0): Range {
  const copies = copiesInSums(evidence);
  const low = Math.min(Math.max((copies ?? 0) - counted, 0), rows);
  const gaps = evidence.stages.business ? totalsAgainstBooks(evidence) : [];
  const agrees = copies === undefined ? gaps.length > 0 && gaps.every((gap) => gap === 0) : !mayHoldMore(evidence);
  const short = copies === undefined ? (rowsShort(evidence) ?? 0) : 0;
  return between(low, Math.max(low, agrees ? beyondZeroKeys(evidence, rows) : rows - short));
}

/** A row of zero leaves its key missing and the total as it was; a repeat does the opposite. */
function byTotals(evidence: Evidence, dropped: number, filteredRows: number): Range {
  const missing = rowsShort(evidence);
  if (missing === undefined) return between(0, dropped);
  const gaps = totalsAgainstBooks(evidence);
  if (missing === dropped && gaps.every((gap) => gap === 0)) return between(0, 0);
  const mayBeZeros = filteredRows || (gaps.length > 0 && !gaps.includes(1));
  return between(mayBeZeros ? 0 : Math.max(dropped - missing, 0), dropped);
}

/** The repeats among the rows that a Summing table dropped, on insert or in a merge. */
export function droppedRepeats(evidence: Evidence, dropped: number, filteredRows: number): Range {
  return copiesInSums(evidence) === undefined
    ? byTotals(evidence, dropped, filteredRows)
    : repeatsInSums(evidence, dropped, evidence.stages.raw?.repeatedRows);
}
