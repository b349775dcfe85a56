export const DIFFERENCE_KINDS = ['timing', 'missing', 'extra', 'duplicated', 'changed'] as const;
export type DifferenceKind = (typeof DIFFERENCE_KINDS)[number];

export interface BridgeLine {
  /** Keys. */
  rows: number;
  /** The signed effect on the aggregate. */
  amount: string;
}

/** The business's total plus the six lines is the aggregate's, exactly. Without `amount`, each row is worth 1. */
export interface Bridge extends Record<DifferenceKind | 'unexplained', BridgeLine> {
  currency: string | null;
  /** Aggregate less business. */
  net: string;
  /** The same with every key's effect, and what is unexplained, taken without its sign. */
  gross: string;
}

export interface SideOfKey {
  /** Rows that hold the key. */
  copies: number;
  /** Their sum; null when it is NULL, or when the stage has no `amount`. */
  amount: string | null;
  /** The earliest row's time, as an ISO instant or a date. */
  time: string;
}

export interface Difference {
  kind: DifferenceKind;
  /** One text for each part of the key. */
  key: (string | null)[];
  currency: string | null;
  business: SideOfKey | null;
  warehouse: SideOfKey | null;
  /** The signed effect on the aggregate. */
  effect: string;
  /** One value for each of `Comparison.breakdowns`. */
  dimensions: (string | null)[];
  /** Those of `columns` in which the key differs; `index` is the place among `Comparison.columns`. Null is NULL. */
  columns?: { index: number; name: string; business: string | null; warehouse: string | null }[];
}

/** The differing keys that share a currency and an hour, or a dimension's value. */
export interface Slice {
  value: string | null;
  currency: string | null;
  rows: number;
  net: string;
  gross: string;
}

export interface KeyFinding {
  id: 'null-key' | 'null-amount' | 'business-key-not-unique' | 'key-in-two-shards' | 'changed-while-read';
  stage: 'business' | 'raw' | 'aggregate';
  rows: number;
  /** A sentence that holds an example. */
  summary: string;
}

export interface Comparison {
  against: 'aggregate' | 'raw';
  /** Why the comparison did not finish. The whole difference is then `unexplained`, and the lists are empty. */
  unfinished?: string;
  /** The business's key, as configured. */
  keyNames: string[];
  differingKeys: number;
  /** For each of `columns`, in order and as the business names it: how many keys differ in it. */
  columns?: { name: string; keys: number }[];
  /** Of the differing keys, those that differ in nothing but `columns`. They are `changed`, with no effect. */
  keysDifferingOnlyInColumns?: number;
  /** How many of them `differences.csv` lists. */
  listedKeys: number;
  /** By the size of their effect, at most 20 for each currency. */
  largest: Difference[];
  /** `value` is the hour of the business's day, from "00" to "23". Empty when `time` is a date. */
  byHour: Slice[];
  breakdowns: { dimension: string; slices: Slice[] }[];
  /** The `duplicated` line, split by the sign of the business's amount. */
  doubled: { currency: string | null; payments: BridgeLine; refunds: BridgeLine }[];
  /** Duplicated keys, by how many times the warehouse holds or sums each. A sum of over 1000 times counts as 1000. */
  multiples: { multiple: number; keys: number }[];
  findings: KeyFinding[];
  /** Keys worth zero that a Summing engine has dropped, as it is meant to. They are no difference. */
  droppedZeroKeys?: number;
  /** Both sides have rows in the window, and no key is on both, even in the margins. These are each side's earliest. */
  noCommonKey?: { business: (string | null)[]; warehouse: (string | null)[] };
  /** Among the `timing` keys, the warehouse's rows in the window less the business's. Absent without such a key. */
  timingSurplus?: number;
  /**
   * The commonest difference, to a quarter of an hour, of the warehouse's time less the business's: `keys` have it, of
   * the `sampled` that both sides hold. Absent when it is 0, or when either time is a date.
   */
  timeShift?: { minutes: number; keys: number; sampled: number };
  statements: string[];
}

/**
 * The `listedKeys` differences; a key whose currency changed has one for each currency. Too many for a report, they
 * are read on demand, any number of times.
 */
export type Differences = Iterable<Difference>;
