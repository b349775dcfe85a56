// What a source hands to the comparison. Rows stay bytes: a string for each value would cost more than the query.

/** One row's values as text, valid only during the call that receives it. A NULL starts at -1. */
export interface Cells {
  bytes: Buffer;
  starts: Int32Array;
  ends: Int32Array;
}

export type RowSink = (row: Cells) => void;

export function emptyCells(columns: number): Cells {
  return { bytes: Buffer.alloc(0), starts: new Int32Array(columns), ends: new Int32Array(columns) };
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

/** A row's cells are its time, its key's parts, its amount, its currency and its dimensions, in that order. */
export interface RowLayout {
  time: TimeFormat;
  keys: KeyType[];
  hasAmount: boolean;
  amountScale: number;
  hasCurrency: boolean;
  dimensions: string[];
}

/** For each part of the key, its type on each side. */
export const keyTypes = ([one, other]: [RowLayout, RowLayout]): KeyType[][] =>
  one.keys.map((type, part) => [type, other.keys[part] ?? {}]);

/** Engines disagree on whether "usd" and "USD " are one currency. */
export function currencyCode(text: string | null | undefined): string | null {
  return text?.trim().toUpperCase() ?? null;
}
