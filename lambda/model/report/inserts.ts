import type { Qualified } from './stage.ts';

/** `rows` is what the sink sent and ClickHouse took, including rows that collapsed within their insert. */
export interface PartLogTotals {
  rows: number;
  /** Rows of retries that ClickHouse dropped; they are not in `rows`. */
  droppedRetryRows: number;
  /** Rows that collapsed within their insert, or that a Summing table dropped as zero; they are in `rows`. */
  collapsedRows?: number;
  statements: string[];
}

export type PartLogFigures = PartLogTotals & Qualified;

/** Rows that a merging engine no longer shows. */
export interface Erasures {
  /** `repeats` are known to be so; an `upperBound` may hold updates, deletes or other days' rows. */
  meaning: 'repeats' | 'upperBound' | 'unknown';
  rows: number;
  /** Rows that a Summing table dropped on insert, which are repeats or rows of zero; they are not in `rows`. */
  zeroOrRepeatedRows?: number;
  /** Rows of the same partitions that the stage's `where` leaves out. `rows` may be repeats of these too. */
  filteredRows?: number;
  /** Why they are only an upper bound, or what could not be seen. */
  notes: string[];
  statements: string[];
}
