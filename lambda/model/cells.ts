// What a source hands to the comparison. Rows stay bytes: a string for each value would cost more than the query.

import type { TableTotals } from './report.ts';

/** compare/format.ts has room for this many. */
export const BATCH_ROWS = 2000;
const BATCH_BYTES = 262_144;

/** Rows, valid only during the call that receives them. A cell's place is `column * BATCH_ROWS + row`. */
export class RowBatch {
  bytes: Buffer = Buffer.alloc(0);
  view: DataView = new DataView(this.bytes.buffer);
  rows = 0;
  /** Where the rows' bytes begin and end, and how many the longest row has. */
  from = 0;
  to = 0;
  longest = 0;
  /** A NULL starts at -1. */
  readonly starts: Int32Array;
  readonly ends: Int32Array;
  /** How many of `bytes` are in use. */
  filled = 0;
  private readonly sink: RowSink;

  constructor(columns: number, sink: RowSink) {
    this.starts = new Int32Array(columns * BATCH_ROWS);
    this.ends = new Int32Array(columns * BATCH_ROWS);
    this.sink = sink;
  }

  /**
   * Copies a driver's bytes in, since a batch costs as much as many rows do, and returns where they begin. The last
   * `unread` bytes before them stay before them.
   */
  append(more: Buffer, unread = 0): number {
    if (this.filled + more.length > this.bytes.length) {
      this.handOver();
      const { bytes, filled } = this;
      if (unread + more.length > bytes.length) {
        this.bytes = Buffer.allocUnsafeSlow(Math.max(2 * unread + more.length, BATCH_BYTES));
        this.view = new DataView(this.bytes.buffer);
      }
      this.filled = bytes.copy(this.bytes, 0, filled - unread, filled);
    }
    const start = this.filled;
    this.bytes.set(more, start);
    this.filled += more.length;
    return start;
  }

  /** The cells of the row at `rows` have been located. */
  endRow(start: number, end: number): void {
    if (this.rows === 0) this.from = start;
    this.to = end;
    if (end - start > this.longest) this.longest = end - start;
    if (++this.rows === BATCH_ROWS) this.handOver();
  }

  handOver(): void {
    if (this.rows > 0) this.sink(this);
    this.rows = this.longest = 0;
  }
}

export type RowSink = (batch: RowBatch) => void;

/** For a driver's callback, which must not throw. */
export function untilItThrows(sink: RowSink, fail: (error: unknown) => void): RowSink {
  let hasFailed = false;
  return (batch) => {
    try {
      if (!hasFailed) sink(batch);
    } catch (error) {
      hasFailed = true;
      fail(error);
    }
  };
}

/** A number arrives as text, unless it is a little-endian integer of so many bytes and implied decimal places. */
export interface NumberFormat {
  binary?: { width: number; scale: number };
}

/** A time arrives as `YYYY-MM-DD[ hh:mm:ss[.ffffff]]`, or as a number of units since 1970. */
export interface TimeFormat {
  unitsPerSecond: number;
  /** The number is a little-endian double, not text. */
  isBinary?: boolean;
  /** Set when it is the reading of a clock in this zone, rather than an instant. */
  zone?: string;
  isDate?: boolean;
}

/** The traits of a type that change how an equal key is written. */
export interface KeyType {
  isNumber?: boolean;
  /** Written with digits alone, and no zeros in front. */
  isInteger?: boolean;
  isUuid?: boolean;
  isBinary?: boolean;
  padding?: 'spaces' | 'zeros';
  /** The most bytes that a binary or zero-padded column holds. */
  width?: number;
  time?: TimeFormat;
}

/** One of `columns`. Only those of one family can be compared. */
export interface ColumnType extends KeyType, NumberFormat {
  name: string;
  typeName: string;
  family: 'number' | 'text' | 'instant' | 'date' | 'compound';
  isFloat?: boolean;
}

/** A row's cells are its time, its key's parts, its amount, its currency, its columns and its dimensions. */
export interface RowLayout {
  time: TimeFormat;
  keys: KeyType[];
  amount: NumberFormat | undefined;
  amountScale: number;
  hasCurrency: boolean;
  columns: ColumnType[];
  dimensions: string[];
}

/** For each part of the key, its type on each side. */
export const keyTypes = ([one, other]: [RowLayout, RowLayout]): KeyType[][] =>
  one.keys.map((type, part) => [type, other.keys[part] ?? {}]);

/** For each of `columns`, its type on each side. */
export const columnTypes = ([one, other]: [RowLayout, RowLayout]): ColumnType[][] =>
  one.columns.map((type, index) => [type, other.columns[index] ?? type]);

/** What a table's rows in the window add up to. The amounts have more places than they need. */
export type RowTotals = Required<Pick<TableTotals, 'rows' | 'nullAmounts' | 'amounts' | 'grossAmounts'>>;

/** Engines disagree on whether "usd" and "USD " are one currency. */
export function currencyCode(text: string | null | undefined): string | null {
  return text?.trim().toUpperCase() ?? null;
}
