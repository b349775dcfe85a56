// Reads a record back: see format.ts.
import type { Span } from '../keys/rules.ts';
import { HEADER_WORDS } from './format.ts';

export const keyWords = (header: number): number => header & 1023;
const valueWords = (header: number): number => (header >> 10) & 4095;
export const recordWords = (header: number): number =>
  HEADER_WORDS + keyWords(header) + valueWords(header) + (header >>> 22);

/** Where a text ends, if it is cut between two characters so as not to pass `limit`. */
export function cutText(bytes: Buffer, limit: number, end: number): number {
  if (end <= limit) return end;
  let cut = limit;
  while (cut > limit - 3 && (bytes[cut] as number) >> 6 === 2) cut--;
  return cut;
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
