export type Accuracy = 'exact' | 'estimate' | 'atLeast' | 'atMost';

export interface Amount {
  currency: string | null;
  amount: string;
}

/** What a report adds to each stage's totals. */
export interface Qualified {
  accuracy: Accuracy;
  /** What limits or qualifies the figures. */
  notes: string[];
}

/** One table of a sharded stage; `table` is absent where each source answers a query. */
export interface Shard {
  source: string;
  table?: string;
}

export type ShardTotals = Shard & { rows: number; amounts?: Amount[] };

export interface TableTotals {
  rows: number;
  /** Empty when the stage has no `amount`. */
  amounts: Amount[];
  nullAmounts: number;
  grossAmounts?: Amount[];
  /** The sums of `measures`, in the configuration's order. `nulls` are the rows that have no value for one. */
  measures?: { name: string; amounts: Amount[]; nulls: number; grossAmounts?: Amount[] }[];
  /** Only of a sharded stage. */
  shards?: ShardTotals[];
  /** Shards that the previous report read, and that are no longer there. */
  goneShards?: Shard[];
  /** Of raw rows: some have expired since an earlier report, so keys were not compared with them. */
  expired?: true;
  /** Set when the figures were added up from the rows that the comparison read. The statements give the same. */
  summedFromRows?: boolean;
  repeatedRows?: number;
  repeatedAmounts?: Amount[];
  nullKeys?: number;
  /** Keys whose newest version is held by rows that differ only in columns that Tieout does not total. */
  conflictingKeys?: number;
  /** Set when the table's engine may collapse rows as it merges. */
  collapsesRows?: boolean;
  /** Set when there are many of these rows for each business row. */
  finerGrain?: boolean;
  /** Set when the figures came from a replica that had not caught up. */
  stale?: Staleness;
  /** Replicas that had not caught up, and in whose place another was read. */
  passedOver?: StaleReplica[];
  statements: string[];
}

export interface TableFigures extends TableTotals, Qualified {
  /** Reasons why these figures cannot support a pass. */
  doubts: string[];
  /** Only on raw rows that collapse. */
  erased?: Erasures;
}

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
  /** Rows that a Summing table dropped, which are repeats or rows of zero; they are not in `rows`. */
  zeroOrRepeatedRows?: number;
  /** Rows of the same partitions that the stage's `where` leaves out. `rows` may be repeats of these too. */
  filteredRows?: number;
  /** Why they are only an upper bound, or what could not be seen. */
  notes: string[];
  statements: string[];
}

/** A replica that may lack rows of the window. */
export interface StaleReplica {
  /** `stopped` applies nothing, `disconnected` receives nothing, and `unknown` could not be asked. */
  state: 'behind' | 'stopped' | 'disconnected' | 'unknown';
  /** In ClickHouse, the replica's name and its table's. */
  name?: string;
  table?: string;
  /** How long before it was asked it last held everything, where it says. */
  seconds?: number;
  /** In ClickHouse: the parts that it has yet to fetch, and other entries, such as mutations, that may also take rows away. */
  parts?: number;
  otherChanges?: number;
  /** With `unknown`: what the server said. */
  failure?: string;
  /** With `unknown`: it was no refusal, so the replica may answer another time. */
  mayAnswer?: true;
}

export interface Staleness {
  replicas: StaleReplica[];
  /** Of the books: the latest time that they hold within a day of the window, as the server writes it. */
  latestRow?: string;
  /** Of the books: both their rows and their replication have passed the window's end, so they lack only later changes. */
  isPastEnd?: boolean;
}
