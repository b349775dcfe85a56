export type Row = Record<string, string | null>;

export interface Column {
  /** `instant` knows its zone; `wallClock` does not. */
  kind: 'instant' | 'wallClock' | 'date' | 'exact' | 'float' | 'boolean' | 'other';
  typeName: string;
  /** Decimal places of an exact number. */
  scale: number;
  nullable: boolean;
}

export interface Dialect {
  quote(identifier: string): string;
  timeLiteral(kind: 'instant' | 'wallClock', epochMs: number): string;
  dateLiteral(date: string): string;
  /** A number that can be summed without rounding or overflow. */
  summable(expression: string, column: Column): string;
  /** The value in a form that reaches JavaScript as text. */
  asText(expression: string): string;
  /** False for NULL. */
  isTrue(expression: string): string;
  inOperator: string;
  /** Descending, with NULL last. */
  descending: string;
}

export interface Relation {
  hasFinal: boolean;
  sortingKey: string[];
  viewQuery: string | undefined;
  /** The columns whose values the writer sends, and which a replay therefore repeats. */
  sentColumns: string[];
}

/** One read-only connection. */
export interface SqlSession {
  dialect: Dialect;
  /** Statements that shaped the session, which an auditor needs in order to repeat a figure. */
  setUp: string[];
  /** Why a time that SQL derives from another may fall on the wrong side of a bound. */
  derivedTimeCaveat?: string | undefined;
  describe(select: string): Promise<Column[]>;
  query(sql: string): Promise<Row[]>;
  /** Only for engines whose tables read differently before and after their merges. */
  inspect?(table: string): Promise<Relation>;
  close(): Promise<void>;
}

export const CONNECT_TIMEOUT_MS = 10_000;

/** A float is rounded to this many places before it is summed, which removes its binary noise. */
export const FLOAT_PLACES = 6;

export const WALL_CLOCK_FORMAT = 'yyyy-MM-dd HH:mm:ss.SSS';
