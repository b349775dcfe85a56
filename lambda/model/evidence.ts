// What the servers and the store said of one day, with no opinion in it.
import type { Range } from './count.ts';
import type { Pipeline } from './pipeline.ts';
import type { Reason } from './reasons.ts';
import type {
  Amount,
  Bridge,
  CheckName,
  Comparison,
  Deduplication,
  Forensics,
  KafkaTotals,
  KeyFinding,
  Lag,
  LoggedDay,
  PartLogTotals,
  SignalId,
  SlicedDimension,
  SliceTotal,
  StageError,
  Summing,
  TableTotals,
  Verdict,
} from './report.ts';

export interface TableEvidence extends TableTotals {
  notes: Reason[];
  /** Of the MergeTree table that stores the rows, where that is known. */
  engine?: string;
  /** Of an aggregate without rows: whether its engine or its query adds rows up, and so may drop a sum of zero. */
  sumsRows?: boolean;
  /** The raw rows come through FINAL, DISTINCT or the like. */
  removesRepeats?: boolean;
  /** What FINAL alone shows, where that is more than each key's newest version. */
  byFinalAlone?: { rows: number; amounts: Amount[] };
  /** Of raw rows: their engine lets a cancel row, or a row that is marked as deleted, undo another. */
  takesRowsBack?: boolean;
}

export interface KafkaEvidence extends KafkaTotals {
  notes: Reason[];
}

export interface PartLogEvidence extends PartLogTotals {
  notes: Reason[];
}

/** What a merging engine did to the parts that hold the window's raw rows. */
export interface Merges {
  design: { takesDeletes: boolean; expires: boolean; keepsKeysApart: boolean; sortingKey: string[] };
  /** The window's rows in those parts, and those of them that the stage's `where` lets through. */
  rows: number;
  matchingRows: number;
  erasedRows: number;
  /** Rows that another replica inserted, whose own logs were not read. */
  fetchedRows: number;
  /** Whether a mutation deleted rows; null when query_log does not tell. */
  tookDeletes: boolean | null;
  /** Absent without query_log. */
  sends?: Sends;
  /** Present when the partitions also hold rows of other days. The figures are read once merges have erased any. */
  otherDays?: {
    /** Of each part inserted since the window began, the rows beyond all the other days' keys: they are this day's. */
    ownRowsInserted?: number;
    /** The rows inserted since the window began, less those present that are dated since. */
    unaccountedRows?: number;
  };
}

export interface Sends {
  /** Rows that collapsed in inserts whose parts all count. */
  collapsed: number;
  /** Rows that collapsed in inserts of which only some parts count. */
  straddling: number;
  /** Rows that collapsed in inserts of which a part was dropped as a retry, and which may have gone with it. */
  besideRetries?: number;
  /** Rows of parts whose insert the logs do not show, so that more may have been sent. */
  unseen: number;
}

export type MergeEvidence = { statements: string[] } & (Merges | { unknown: Reason });

/** Rows that make a comparison less than certain. */
export interface KeyFault extends Omit<KeyFinding, 'summary'> {
  example?: { key: (string | null)[]; time?: string; rows?: number; shards?: string[] };
}

export type ComparedKeys = Omit<Comparison, 'findings'> & { findings: KeyFault[] };

/** One dimension's totals on both sides. The figures are empty when it is over the limit, or a side failed. */
export interface SliceEvidence extends Omit<SlicedDimension, 'notCompared'> {
  /** Of those that differ, the largest. The one that is furthest off by its ratio is always among them. */
  listed: SliceTotal[];
  /** The differences of all of them, without their signs. */
  gross: Amount[];
  /** The sides that were read from a replica that had not caught up. */
  stale: ('business' | 'aggregate')[];
  isOverLimit?: boolean;
  failure?: string;
}

/** What a verdict takes from a stored report. */
export interface EarlierDay {
  checks: Partial<
    Record<CheckName, { verdict: Verdict; value: string | null; repaired?: boolean; undecided?: boolean }>
  >;
  /** The rows inserted, less Kafka's. */
  gainedBySink: number;
  missingKeys: number;
}

/** A report that cannot be read is not known to be absent. */
export type Stored<Content> = Content | 'absent' | 'unreadable';

/** The days of a stall around this one, nearest first. */
export interface DaysBeside {
  before: LoggedDay[];
  after: LoggedDay[];
  /** A report that would tell a stall from a loss could not be read. */
  lacksReport: boolean;
}

export interface Searched {
  sought: number;
  found: number;
}

/** A search of Kafka for the keys that the warehouse lacks, and for controls: keys that both tables hold. */
export interface Search {
  missing: Searched;
  controls: Searched;
  /** False when the budget ran out. */
  finished: boolean;
  keylessRows: number;
  /** Why some of those could not be decoded. */
  undecoded?: Reason<'undecoded'>[];
}

/** Keys that differ between the books and the warehouse, and that have the same story. */
export interface Trace {
  kind: 'missing' | 'changed' | 'extra';
  keys: number;
  /** The side that the key's newest message, or the lack of any, agrees with. Absent when Kafka was not searched. */
  agreesWith?: 'books' | 'warehouse' | 'neither';
  /** Of that message: the sink's group has not committed it; it is dated after the window. */
  isUncommitted?: boolean;
  isLate?: boolean;
  /** It is late, and so new that it may have been on its way when the table was read. */
  isRecent?: boolean;
  /** Its place in its binlog file is lower than that of an earlier change, in another file. */
  positionFell?: boolean;
  /** The table gives an earlier change a higher version. */
  isOutranked?: boolean;
  /** Of a missing key: no row that the books date later is in the warehouse, or was found in Kafka. */
  isNewest?: boolean;
  /** Of missing keys: the books' first and last time, in epoch milliseconds; the window's, where times are dates. */
  dated?: Range;
}

/** How far the topics have come, against the books. The instants are ISO. */
export interface Feed {
  /** Of the newest message, or of the change that it tells of; null when the topics are empty. */
  sentUpTo: string | null;
  /** Of several topics, the same for the one that has been silent longest. */
  slowestUpTo?: string | null;
  /** The messages are dated as they are sent, and no row of a time after the window is known to have arrived. */
  mayBeBacklog?: true;
  /** Of each side's newest row in the window and its margins, where keys are compared. */
  booksUpTo?: string;
  warehouseUpTo?: string;
}

/** Rows of the window that Kafka was sent again after its end. */
export interface LaterRepeats {
  rows: number;
  replayedEvents: number;
}

/** Why the logs hold nothing for an early warning. */
export type LogGap =
  | { code: 'no-log' | 'no-entries'; log: string }
  | { code: 'no-column'; log: string; column: string }
  | { code: 'refused'; log: string; error: string }
  | { code: 'tables-unknown' }
  | { code: 'unreachable'; source: string }
  | { code: 'failed'; failure: string };

/** What a log holds for an early warning. `ofOneReplica` when others, which were not read, may take inserts too. */
export type Pressure =
  | { value: number; log: string; at?: number; ofOneReplica?: true; statements: string[]; missing?: never }
  | { missing: LogGap; statements: string[] };

export interface RepairObstacle {
  code:
    | 'distributed'
    | 'no-partitions'
    | 'replacing'
    | 'summed'
    | 'unverifiable'
    | 'too-many-partitions'
    | 'copies-differ'
    | 'still-written'
    | 'sink-behind'
    | 'books-unread'
    | 'shared-key'
    | 'fewer-than-books';
  engine?: string;
  count?: number;
}

export interface RepairScript {
  script: string;
  partitions: string[];
  repeats: number;
  backup: string;
  engine: string;
}

/** All that a verdict rests on. It survives JSON, so that a run can be recorded and judged again without a server. */
export interface Evidence {
  pipeline: Pipeline;
  window: { from: string; to: string };
  stages: {
    business?: TableEvidence;
    kafka?: KafkaEvidence;
    partLog?: PartLogEvidence;
    raw?: TableEvidence;
    aggregate?: TableEvidence;
  };
  errors: StageError[];
  merges?: MergeEvidence;
  /** Empty when keys are not compared. */
  bridge: Bridge[];
  comparison?: ComparedKeys;
  /** In place of a comparison with raw rows that have expired. `hadFailed` when the earlier report failed by its keys. */
  expiredKeys?: { hadFailed: boolean };
  slices?: SliceEvidence[];
  /** One for each server that the sink writes to. */
  pressure?: Record<SignalId, Pressure>[];

  // The rest is fetched when the verdict asks for it.
  lag?: Lag;
  lagUnknown?: string;
  daysBeside?: DaysBeside;
  /** The day's own earlier report, and the week's before it, newest first. */
  earlier?: { own: Stored<EarlierDay>; week: Stored<EarlierDay>[] };
  search?: Search | { sought: number; obstacle: 'key-parts' | 'over-budget' | 'failed'; failure?: string };
  traces?: Trace[];
  /** The raw table's rows whose `insertedAt` lies in the window. */
  heldInserts?: number;
  /** For each key of the raw rows, the shards that hold it beyond the first. */
  repeatsAcrossShards?: number;
  feed?: Feed;
  laterRepeats?: LaterRepeats;
  summing?: Summing;
  forensics?: Omit<Forensics, 'rounds'>;
  deduplication?: Omit<Deduplication, 'seconds'>;
  repair?: RepairScript | RepairObstacle;
  uninvestigated?: Reason<'uninvestigated'>[];
}
