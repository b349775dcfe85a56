// Numbers, from text and from binary, in the one form that format.ts describes.

import { DASH, DOT, ZERO } from '../../model/ascii';
import { DIGITS_END, DIGITS_PER_WORD, IS_NEGATIVE, MOST_CHARACTERS } from '../format';

const BILLION: u64 = 1_000_000_000;

/** Returns the address after the amount, or 0 if the text is no decimal number. */
export function putDecimal(target: i32, start: i32, end: i32, scale: i32): i32 {
  if (end - start > MOST_CHARACTERS) return 0;
  const first = start < end && load<u8>(start) === DASH ? start + 1 : start;
  let dot = end;
  let last = end;
  for (; last > first; last--) {
    if (load<u8>(last - 1) === DOT) dot = last - 1;
    else if (load<u8>(last - 1) !== ZERO) break;
  }

  let at = target + 4;
  let digits = 0;
  let word = 0;
  for (let from = first, room = DIGITS_PER_WORD; from < last; from++) {
    const digit = i32(load<u8>(from)) - ZERO;
    if (u32(digit) > 9) {
      if (digit !== DOT - ZERO) return 0;
      dot = from;
    } else if ((digit | digits) !== 0) {
      if (room-- === 0) {
        store<i32>(at, word);
        at += 4;
        word = 0;
        room = DIGITS_PER_WORD - 1;
      }
      word = word * 10 + digit;
      digits++;
    }
  }
  const power = dot - last + (dot < last ? 1 : 0) - scale;
  const signAndPower = digits === 0 ? 0 : (first > start ? IS_NEGATIVE : 0) | (power << 24);
  store<i32>(target, signAndPower | (max(digits, DIGITS_PER_WORD) << 16));
  store<i32>(at, word);
  return at + 4;
}

/** Writes a number of 128 bits as text that ends at DIGITS_END, and returns where it starts. */
function spellInteger(lowBits: u64, highBits: u64, isNegative: bool): i32 {
  let at = DIGITS_END;
  for (let low = lowBits, high = highBits; (low | high) !== 0; high /= 10) {
    const upper = ((high % 10) << 32) | (low >> 32);
    const lower = ((upper % 10) << 32) | (low & 0xffffffff);
    low = ((upper / 10) << 32) | (lower / 10);
    store<u8>(--at, ZERO + i32(lower % 10));
  }
  if (isNegative) store<u8>(--at, DASH);
  return at;
}

/** As `putDecimal`, for a little-endian integer of 8 or 16 bytes. */
export function putInteger(target: i32, start: i32, width: i32, scale: i32): i32 {
  let low = load<u64>(start);
  let high = width > 8 ? load<u64>(start + 8) : u64(i64(low) >> 63);
  const isNegative = i64(high) < 0;
  if (isNegative) {
    high = ~high + u64(low === 0);
    low = ~low + 1;
  }
  if (high !== 0 || low >= BILLION) return putDecimal(target, spellInteger(low, high, isNegative), DIGITS_END, scale);
  let digits = u32(low);
  let power = digits === 0 ? 0 : -scale;
  for (; digits !== 0 && digits % 10 === 0; digits /= 10) power++;
  store<i32>(target, (isNegative ? IS_NEGATIVE : 0) | (DIGITS_PER_WORD << 16) | (power << 24));
  store<u32>(target + 4, digits);
  return target + 8;
}
