// A row, packed into 32-bit words: the key's hash, the sizes and flags, the time, and then three sections, which
// compare word by word.
//   key:        a field for each part
//   value:      the currency and the amount; see amounts.ts
//   dimensions: a field for each
// A field is a zero for NULL, or two bytes for its length plus one and then its bytes, padded with zeros to a word.
import type { Span } from '../keys/rules.ts';

export const HEADER_WORDS = 4;
export const TIME_BYTE = 8;
export const SECTION_WORDS = 1023;
export const IN_WINDOW = 0x40000000;
/** The key or the amount holds a NULL, which is reported even when both sides agree on it. */
export const HAS_NULL = -0x80000000;

export const packSizes = (key: number, value: number, dimensions: number): number =>
  key | (value << 10) | (dimensions << 20);
export const keyWords = (header: number): number => header & SECTION_WORDS;
export const valueWords = (header: number): number => (header >> 10) & SECTION_WORDS;
export const recordWords = (header: number): number =>
  HEADER_WORDS + keyWords(header) + valueWords(header) + ((header >> 20) & SECTION_WORDS);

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

/** `offset` is in bytes. */
export function readFields(bytes: Buffer, offset: number, showers: ((span: Span) => string)[]): (string | null)[] {
  let next = offset;
  return showers.map((show) => {
    const size = bytes.readUInt16LE(next);
    const start = next + 2;
    const end = start + Math.max(size - 1, 0);
    next = (end + 3) & ~3;
    return size === 0 ? null : show({ bytes, start, end });
  });
}
