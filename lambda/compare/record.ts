// A row, packed into 32-bit words: the key's hash, the sections' sizes, the time, and then three sections, which
// compare word by word.
//   key:    a field for each part
//   value:  the amount, with the currency and the flags (see amounts.ts), and then the columns (see columns.ts)
//   labels: a field for each dimension, and in a sharded stage a word for the shard's number
// A field is a zero for NULL, or two bytes for its length plus one and then its bytes, padded with zeros to a word.
import type { Span } from '../keys/rules.ts';

export const HEADER_WORDS = 4;
export const TIME_BYTE = 8;
export const SECTION_WORDS = 1023;
export const VALUE_WORDS = 4095;
export const LONGEST_RECORD_WORDS: number = HEADER_WORDS + 2 * SECTION_WORDS + VALUE_WORDS;

export const packSizes = (key: number, value: number, labels: number): number => key | (value << 10) | (labels << 22);
export const keyWords = (header: number): number => header & 1023;
export const valueWords = (header: number): number => (header >> 10) & 4095;
export const recordWords = (header: number): number => 4 + keyWords(header) + valueWords(header) + (header >>> 22);

/** Where a text ends, if it is cut between two characters so as not to pass `limit`. */
export function cutText(bytes: Buffer, limit: number, end: number): number {
  if (end <= limit) return end;
  let cut = limit;
  while (cut > limit - 3 && (bytes[cut] as number) >> 6 === 2) cut--;
  return cut;
}

/** Returns the word after the field. */
export function putField(target: Int32Array, offset: number, bytes: Buffer, start: number, end: number): number {
  if (start < 0) {
    target[offset] = 0;
    return offset + 1;
  }
  let at = offset;
  let word = end - start + 1;
  for (let from = start, shift = 16; from < end; from++, shift += 8) {
    if (shift === 32) {
      target[at++] = word;
      word = shift = 0;
    }
    word |= (bytes[from] as number) << shift;
  }
  target[at] = word;
  return at + 1;
}

/** As `putField`, four bytes at a time. The view must reach three bytes beyond the field. */
export function putFieldByWords(
  target: Int32Array,
  offset: number,
  view: DataView,
  start: number,
  end: number,
): number {
  let at = offset;
  let from = start + 2;
  let word = (view.getUint16(start, true) << 16) | (end - start + 1);
  for (; from < end; from += 4) {
    target[at++] = word;
    word = view.getInt32(from, true);
  }
  target[at] = word & (-1 >>> ((from - end) << 3));
  return at + 1;
}

/** A place among packed bytes, which each read moves on. */
export interface PackedPlace {
  bytes: Buffer;
  view: DataView;
  at: number;
}

export function readField(cursor: PackedPlace, show: (span: Span) => string): string | null {
  const size = cursor.view.getUint16(cursor.at, true);
  const start = cursor.at + 2;
  const end = start + Math.max(size - 1, 0);
  cursor.at = (end + 3) & ~3;
  return size === 0 ? null : show({ bytes: cursor.bytes, start, end });
}
