import { DateTime } from 'luxon';
import type { KeyType, NumberFormat, RowSink, TimeFormat } from '../../model/cells.ts';
import type { TableStage } from '../../model/pipeline.ts';
import type { StaleReplica } from '../../model/report.ts';

export type Row = Record<string, string | null>;

export interface Column {
  /** `instant` knows its zone; `wallClock` does not. */
  kind: 'instant' | 'wallClock' | 'date' | 'exact' | 'float' | 'boolean' | 'other';
  typeName: string;
  /** Decimal places of an exact number. */
  scale: number;
  nullable: boolean;
  /** An array, a map or the like, which each engine writes in its own way. */
  isCompound?: boolean;
  traits?: Pick<KeyType, 'isInteger' | 'isUuid' | 'isBinary' | 'padding' | 'width'>;
}

/** How a time is kept as a number or as text. `digits` is 20260814120000, and an `instant` ends in its offset. */
export type TimeSpelling = 'date' | 'digits' | 'wallClock' | 'instant';

/** What is selected for one cell of a stream. Only ClickHouse's cells have a form of their own. */
export interface StreamedCell {
  sql: string;
  /** Its bytes, unless it is a text. */
  width?: number;
  isNeverNull?: boolean;
}

export interface Dialect {
  quote(identifier: string): string;
  timeLiteral(kind: 'instant' | 'wallClock', epochMs: number): string;
  dateLiteral(date: string): string;
  /** A cheaper condition than `>= from AND < to`, where there is one that means the same. */
  within?(time: string, kind: Column['kind'], from: number, to: number): string | undefined;
  /** A number that can be summed without rounding or overflow. */
  summable(expression: string, column: Column): string;
  /** Where a sum would not show it: the text of a float that `summable` cannot hold, such as NaN, or else NULL. */
  unsummable?(expression: string): string;
  /** The value in a form that reaches JavaScript as text. */
  asText(expression: string): string;
  /** The value as `stream` needs it, a boolean as 0 or 1. Without a column, it is a label to be shown. */
  streamed(expression: string, column?: Column): StreamedCell;
  /** A number in a form that is cheaper than `streamed`, or a float with all its digits. */
  streamedNumber?(expression: string, column: Column): (StreamedCell & NumberFormat) | undefined;
  /** A date or date-time as `stream` needs it: see TimeFormat. */
  streamedTime(expression: string, column: Column): StreamedCell & Pick<TimeFormat, 'unitsPerSecond' | 'isBinary'>;
  /** The value without a collation that would take "a" for "A". */
  identity(expression: string, column: Pick<Column, 'kind'>): string;
  /** False for NULL. */
  isTrue(expression: string): string;
  inOperator: string;
  /** Descending, with NULL last. */
  descending: string;
}

/** How a database lists its tables, for `tables`. */
export interface TableList {
  /**
   * Selects `owner` and `name`, and as '1' or '0' whether the name alone finds it (`is_default`) and whether it holds
   * rows of its own (`is_table`): a view over the shards would double them. Where one table shows another's rows, it
   * also selects `id`, and either the ids of its `ancestors` with commas between, or the id that it `shows`.
   */
  select(nameIsLike: (column: string) => string): string;
  literal(text: string): string;
}

export interface Relation {
  /** Of the table that stores the rows. */
  engine: string | undefined;
  /** Whether a further row can undo one: a cancel row, or a row that is marked as deleted. */
  takesRowsBack: boolean;
  /** Where FINAL then shows a row and its copies as one: what such rows share, and a Collapsing table's sign. */
  hidesCopies: { by: string[]; sign: string | undefined } | undefined;
  hasFinal: boolean;
  sortingKey: string[];
  /** In a partitioned table, the column that leads the sorting key, if its values have a least and a greatest. */
  leadingColumn: string | undefined;
  viewQuery: string | undefined;
  /** The columns whose values the writer sends, and which a replay therefore repeats. */
  sentColumns: string[];
}

export interface ReplicaStanding {
  /** Replicas that could answer the session's statements, and may lack what was written before the first look. */
  stale: StaleReplica[];
  /** Set when the session can read others in their place: see `detour`. */
  hasDetour?: boolean;
  /** Set when waiting would not help. */
  isFinal?: boolean;
}

/** One read-only connection. */
export interface SqlSession {
  dialect: Dialect;
  tableList: TableList;
  /** Statements that shaped the session, which an auditor needs in order to repeat a figure. */
  setUp: string[];
  /** Its totals take a scan of their own, as dear as half a stream, and their places follow from the amount's type. */
  sumsSlowly?: boolean;
  /** The offset at which the session is held although the clocks change, which may misplace a derived time. */
  fixedOffset?: string | undefined;
  /** The zone of zone-less date-times, where the source has one of its own. */
  timezone?: string | undefined;
  /** SQL for a user to write as `time`. `blank` is the text of a value that stands for no time. */
  parsedTime(expression: string, spelling: TimeSpelling, blank: string): string;
  /** A condition that keeps the server from answering for this table, or a query, from a copy that may be stale. */
  ownRows?(table: string | undefined): Promise<string | undefined>;
  /**
   * Each call of the result looks again. It is for use before `setUp`, which takes the snapshot. Without `time`, the
   * rows of every day count.
   */
  watchReplicas(stage: Partial<TableStage>): () => Promise<ReplicaStanding>;
  /** What stands after FROM in place of the watched table, if the last look found that only some replicas will do. */
  detour?(withFinal: boolean): string | undefined;
  describe(select: string): Promise<Column[]>;
  query(sql: string): Promise<Row[]>;
  /** Hands the rows to `sink` as they arrive. It rejects as soon as `sink` throws; the session is then fit only to close. */
  stream(sql: string, cells: StreamedCell[], sink: RowSink): Promise<void>;
  /** Whether the rows come from an engine or a query that adds up those with one key. */
  sumsRows?(stage: { table?: string; query?: string }): Promise<boolean>;
  /** Only for engines whose tables read differently before and after their merges. */
  inspect?(table: string): Promise<Relation>;
  /** Whether a filter would keep FINAL from seeing a row's versions in other partitions. */
  prunesBeforeFinal?(table: string): Promise<boolean>;
  close(): Promise<void>;
}

export type Queryable = Pick<SqlSession, 'query'>;

/** A float is rounded to this many places before it is summed, which removes its binary noise. */
export const FLOAT_PLACES = 6;

/** What a clock in the zone shows, in standard SQL. */
export function wallClockLiteral(epochMs: number, zone: string): string {
  return `TIMESTAMP '${DateTime.fromMillis(epochMs, { zone }).toFormat('yyyy-MM-dd HH:mm:ss.SSS')}'`;
}
