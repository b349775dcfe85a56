// An amount is packed as significant digits and a power of ten, so that 12.50, 12.5 and 1250 cents are the same
// words. It is summed as a bigint of the smallest unit that either side has.
// The first word holds, from its lowest bits: the currency's number (12), NULL, the sign, how many digits there are
// (10), and the power (8). The digits follow, nine to a word.

import { DASH, DOT, NINE, ZERO } from '../model/ascii.ts';
import { decimalPlaces } from '../model/figures.ts';

const MOST_CHARACTERS = 100;
const POWERS = Array.from({ length: 3 * MOST_CHARACTERS }, (_, power) => 10n ** BigInt(power));
const IS_NULL = 1 << 12;
const IS_NEGATIVE = 1 << 13;
const DIGITS_PER_WORD = 9;

export const currencyOf = (head: number): number => head & (IS_NULL - 1);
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
  target[offset] = digits === 0 ? 0 : (first > start ? IS_NEGATIVE : 0) | (digits << 14) | (power << 24);
  target[at] = word;
  return at + 1;
}

/** `offset` is in bytes. */
export function readAmount(bytes: Buffer, offset: number, places: number): bigint | null {
  const head = bytes.readInt32LE(offset);
  if (head & IS_NULL) return null;
  let units = 0n;
  for (let left = (head >> 14) & 1023, at = offset + 4; left > 0; left -= DIGITS_PER_WORD, at += 4)
    units = units * (POWERS[Math.min(left, DIGITS_PER_WORD)] as bigint) + BigInt(bytes.readInt32LE(at));
  units *= POWERS[powerOf(head) + places] as bigint;
  return head & IS_NEGATIVE ? -units : units;
}

export const absolute = (units: bigint): bigint => (units < 0n ? -units : units);

export function toUnits(amount: string, places: number): bigint {
  return BigInt(amount.replace('.', '')) * 10n ** BigInt(places - decimalPlaces(amount));
}

export function toDecimal(units: bigint, places: number): string {
  if (places === 0) return String(units);
  const digits = String(absolute(units)).padStart(places + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -places)}.${digits.slice(-places)}`;
}
