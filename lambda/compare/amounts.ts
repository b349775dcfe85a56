// An amount is packed as significant digits and a power of ten, so that 12.50, 12.5 and 1250 cents are the same
// words. It is summed as a bigint of the smallest unit that either side has.
// The first word holds, from its lowest bits: the currency's number (12), NULL, the sign, the row's two flags, how many
// digits there are (8; never under nine), and the power (8). The digits follow, nine to a word.

import { DASH, DOT, NINE, ZERO } from '../model/ascii.ts';
import { decimalPlaces } from '../model/figures.ts';
import type { PackedPlace } from './record.ts';

const MOST_CHARACTERS = 100;
const POWERS = Array.from({ length: 3 * MOST_CHARACTERS }, (_, power) => 10n ** BigInt(power));
export const IS_NULL = 0x1000;
export const IS_NEGATIVE = 0x2000;
export const IN_WINDOW = 0x4000;
/** The key or the amount holds a NULL, which is reported even when both sides agree on it. */
export const HAS_NULL = 0x8000;
export const DIGITS_PER_WORD = 9;
export const MOST_AMOUNT_WORDS = 13;

export const currencyOf = (head: number): number => head & 0xfff;
export const digitsOf = (head: number): number => (head >> 16) & 255;
export const powerOf = (head: number): number => head >> 24;

/** Returns the word after the amount. The currency is left at zero. */
export function putAmount(
  target: Int32Array,
  offset: number,
  bytes: Buffer,
  start: number,
  end: number,
  scale: number,
): number {
  let at = offset + 1;
  if (start < 0) {
    target[offset] = IS_NULL;
    return at;
  }
  if (end - start > MOST_CHARACTERS) throw new Error(`an amount has more than ${MOST_CHARACTERS} digits`);
  const first = bytes[start] === DASH ? start + 1 : start;
  let dot = end;
  let last = end;
  for (; last > first; last--) {
    if (bytes[last - 1] === DOT) dot = last - 1;
    else if (bytes[last - 1] !== ZERO) break;
  }

  let digits = 0;
  let word = 0;
  for (let from = first, room = DIGITS_PER_WORD; from < last; from++) {
    const byte = bytes[from] as number;
    if (byte === DOT) dot = from;
    else if (byte < ZERO || byte > NINE) throw new Error(`an amount is ${bytes.toString('latin1', start, end)}`);
    else if (byte !== ZERO || digits > 0) {
      if (room-- === 0) {
        target[at++] = word;
        word = 0;
        room = DIGITS_PER_WORD - 1;
      }
      word = word * 10 + (byte - ZERO);
      digits++;
    }
  }
  const power = dot - last + (dot < last ? 1 : 0) - scale;
  target[offset] =
    digits === 0
      ? DIGITS_PER_WORD << 16
      : (first > start ? IS_NEGATIVE : 0) | (Math.max(digits, DIGITS_PER_WORD) << 16) | (power << 24);
  target[at] = word;
  return at + 1;
}

/** Little-endian, and signed. */
export function integerAt(view: DataView, start: number, end: number): bigint {
  let units = 0n;
  for (let at = end - 4; at >= start; at -= 4) units = (units << 32n) | BigInt(view.getUint32(at, true));
  return BigInt.asIntN((end - start) * 8, units);
}

function putWideInteger(
  target: Int32Array,
  offset: number,
  view: DataView,
  start: number,
  end: number,
  scale: number,
): number {
  const text = Buffer.from(String(integerAt(view, start, end)), 'latin1');
  return putAmount(target, offset, text, 0, text.length, scale);
}

/** As `putAmount`, for a little-endian integer of 8 or 16 bytes. */
export function putInteger(
  target: Int32Array,
  offset: number,
  view: DataView,
  start: number,
  end: number,
  scale: number,
): number {
  const low = view.getInt32(start, true);
  const high = view.getInt32(start + 4, true);
  const sign = high >> 31;
  if (end - start > 8 && (view.getInt32(start + 8, true) !== sign || view.getInt32(start + 12, true) !== sign))
    return putWideInteger(target, offset, view, start, end, scale);
  let power = -scale;
  let digits = (low ^ sign) - sign;
  if (high !== low >> 31 || digits >= 1e9) {
    // Whole numbers under 2^53 are exact.
    let whole = Math.abs(high * 2 ** 32 + (low >>> 0));
    if (whole < 2 ** 53) for (; whole >= 1e9 && Math.floor(whole / 10) * 10 === whole; power++) whole /= 10;
    if (whole >= 1e9) return putWideInteger(target, offset, view, start, end, scale);
    digits = whole;
  }
  let small = digits | 0;
  if (small === 0) power = 0;
  else for (; small % 10 === 0; power++) small = (small / 10) | 0;
  target[offset] = (sign & IS_NEGATIVE) | (DIGITS_PER_WORD << 16) | (power << 24);
  target[offset + 1] = small;
  return offset + 2;
}

export function readAmount(cursor: Omit<PackedPlace, 'bytes'>, places: number): bigint | null {
  const { view } = cursor;
  const head = view.getInt32(cursor.at, true);
  cursor.at += 4;
  if (head & IS_NULL) return null;
  let units = BigInt(view.getInt32(cursor.at, true));
  cursor.at += 4;
  for (let left = digitsOf(head) - DIGITS_PER_WORD; left > 0; left -= DIGITS_PER_WORD, cursor.at += 4)
    units = units * (POWERS[Math.min(left, DIGITS_PER_WORD)] as bigint) + BigInt(view.getInt32(cursor.at, true));
  if (powerOf(head) + places !== 0) units *= POWERS[powerOf(head) + places] as bigint;
  return head & IS_NEGATIVE ? -units : units;
}

/** With as many places as it needs. */
export function readNumber(cursor: PackedPlace): string | null {
  const places = Math.max(-powerOf(cursor.view.getInt32(cursor.at, true)), 0);
  const units = readAmount(cursor, places);
  return units === null ? null : toDecimal(units, places);
}

export const absolute = (units: bigint): bigint => (units < 0n ? -units : units);

export function toUnits(amount: string, places: number): bigint {
  return BigInt(amount.replace('.', '')) * 10n ** BigInt(places - decimalPlaces(amount));
}

const CENTS = Array.from({ length: 100 }, (_, cents) => `.${String(cents).padStart(2, '0')}`);

export function toDecimal(units: bigint, places: number): string {
  // Printing a bigint costs several times as much as printing a small whole number.
  const cents = places === 2 ? Number(units) : -1;
  if (cents >= 0 && cents < 2 ** 30) return `${(cents / 100) | 0}${CENTS[cents % 100]}`;
  if (places === 0) return String(units);
  const digits = String(absolute(units)).padStart(places + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -places)}.${digits.slice(-places)}`;
}
