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

export interface TableTotals {
  rows: number;
  /** Empty when the stage has no `amount`. */
  amounts: Amount[];
  nullAmounts: number;
  grossAmounts?: Amount[];
  repeatedRows?: number;
  repeatedAmounts?: Amount[];
  nullKeys?: number;
  /** Keys whose newest version is held by rows that differ only in columns that Tieout does not total. */
  conflictingKeys?: number;
  /** Set when the table's engine may collapse rows as it merges. */
  collapsesRows?: boolean;
  /** Set when there are many of these rows for each business row. */
  finerGrain?: boolean;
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

export interface PartitionOffsets {
  topic: string;
  partition: number;
  /** The earliest offset that the broker still held. */
  low: string;
  start: string;
  end: string;
  /** False when retention had deleted the place, so that the true offset may be earlier. Absent before 0.2. */
  startKnown?: boolean;
  endKnown?: boolean;
}

/** `high` is null when nothing bounds it. */
export interface Interval {
  low: number;
  high: number | null;
}

/** What the sink's consumer group had not yet read of the window, or of earlier ones. */
export interface Lag {
  group: string;
  /** Offsets between the group's commits and the topics' ends. */
  backlog: number;
  /** The window's rows among them. */
  windowRows: number;
  /** Those of them that wait behind an open transaction, which Kafka's `rows` leave out. */
  blockedRows?: number;
  /** Offsets that retention deleted before the group read them. */
  expired: number;
  /** The window's rows among those. */
  expiredRows?: number;
  /** When the oldest unread message was written, to the minute. */
  oldestUnreadAt: string | null;
  /** Until retention by time deletes it; null when it never does, or when the setting cannot be read. */
  secondsLeft: number | null;
}

export interface LoggedDay {
  from: string;
  to: string;
  sent: number;
  inserted: number;
  tombstones?: number;
}

/** Rows that were inserted in another window than Kafka's, because the sink was behind. */
export interface LateRows {
  /** Earlier windows' rows that were inserted in this one. */
  carriedIn: number;
  /** This window's rows that were inserted after it. */
  insertedLater: number;
  /** The cumulative comparison behind the two figures, oldest first. */
  ledger: LoggedDay[];
}

/** What became of the keys that the warehouse lacks. */
export interface KeyLookup {
  sought: number;
  found: number;
  /** Why a key that was not found may be in Kafka after all. */
  inconclusive?: string;
}

export interface KafkaTotals {
  rows: number;
  accuracy: Accuracy;
  messages: number;
  /** The closest look that was taken. Absent before 0.2, where it is `offsets`. */
  method?: 'offsets' | 'probe' | 'sample' | 'scan';
  /** Of an estimate: where the number of rows lies, at three standard errors. */
  interval?: Interval;
  /** What holds even if a sample misleads, or messages are gone. Where present, a check fails only outside it. */
  bounds?: Interval;
  /** The window's size on the broker, judged from what was read. */
  approximateBytes?: number;
  /** These three are left out of `rows`. */
  abortedRows?: number;
  markers?: number;
  tombstones?: number;
  /** Messages that compaction has removed. A sink that kept up has read them, so they are in `rows`. */
  compactedMessages?: number;
  /** From a scan, where it differs from `rows`: the count by each message's own timestamp, not by its place in the log. */
  rowsByTimestamp?: number;
  /** From a scan with `kafka.key`: rows whose key came earlier in the window. They are included in `rows`. */
  repeatedRows?: number;
  /** From the same scan: rows in which the key was not found. */
  keylessRows?: number;
  /** Offsets of the window that an open transaction keeps from committed readers. They are not in `rows`. */
  heldBack?: number;
  /** Rows dated before the window, but written after the previous day's run. They are not in `rows`. */
  backdatedRows?: number;
  offsets: PartitionOffsets[];
}

export interface KafkaFigures extends KafkaTotals, Qualified {
  lookup?: KeyLookup;
  lag?: Lag;
  /** Why the lag of `kafka.group` could not be read. */
  lagUnknown?: string;
  late?: LateRows;
}
