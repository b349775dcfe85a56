// Reads a packed amount back (see format.ts), as a bigint of the smallest unit that either side has.

import { decimalPlaces } from '../model/figures.ts';
import { DIGITS_PER_WORD, IS_NEGATIVE, IS_NULL, MOST_CHARACTERS } from './format.ts';
import type { PackedPlace } from './record.ts';

const POWERS = Array.from({ length: 3 * MOST_CHARACTERS }, (_, power) => 10n ** BigInt(power));

export const currencyOf = (head: number): number => head & 0xfff;
export const digitsOf = (head: number): number => (head >> 16) & 255;
export const powerOf = (head: number): number => head >> 24;

/** Little-endian, and signed. */
export function integerAt(view: DataView, start: number, end: number): bigint {
  let units = 0n;
  for (let at = end - 4; at >= start; at -= 4) units = (units << 32n) | BigInt(view.getUint32(at, true));
  return BigInt.asIntN((end - start) * 8, units);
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

export function toDecimal(units: bigint, places: number): string {
  if (places === 0) return String(units);
  const digits = String(absolute(units)).padStart(places + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -places)}.${digits.slice(-places)}`;
}
