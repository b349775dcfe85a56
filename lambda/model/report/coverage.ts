// What is held against the books beside the main amount: further sums, the totals of each slice, and columns.

import { isZero } from '../figures.ts';
import type { Difference } from './comparison.ts';

interface SideBySide {
  currency: string | null;
  business: string;
  aggregate: string;
  /** Aggregate less business. */
  difference: string;
  /** The books' sum without signs, under `base: gross`. The ratio is then taken of it. */
  base?: string;
}

export interface MeasureTotal extends SideBySide {
  name: string;
}

/** The total of one value of a `breakdownBy`, in one currency; in rows where the pipeline has no `amount`. */
export interface SliceTotal extends SideBySide {
  dimension: string;
  /** Null is NULL. */
  value: string | null;
}

/** One `breakdownBy` that both the books and the aggregate have. */
export interface SlicedDimension {
  name: string;
  /** How many slices were compared, and how many of them differ. Both are 0 with `notCompared`. */
  slices: number;
  differing: number;
  /** `too-many` slices; a side was `unread`; or a replica was `stale`. */
  notCompared?: 'too-many' | 'unread' | 'stale';
  statements: string[];
}

/** What gave the deviation check its verdict, where the main amount would have given it a better one. */
export type DecidedBy = { kind: 'measure' | 'slices'; name: string } | { kind: 'keys' };

export function differsOnlyInColumns({ kind, columns, business, warehouse, effect }: Difference): boolean {
  return kind === 'changed' && !!columns?.length && !!business && !!warehouse && isZero(effect);
}
