// Each function takes one cell of every row in a batch, whose bytes lie at `base` plus CELL_STARTS. Those that pack it
// write at the row's place in ENDS, and move that on.
import { DASH, ZERO } from '../../model/ascii';
import { CELL_ENDS, CELL_STARTS, DIGITS_PER_WORD, DOUBLES, ENDS, FLAGS, IS_NULL } from '../format';
import { putDecimal, putInteger } from './numbers';

/** It copies eight bytes at a time, and so reads and writes a few beyond the field. */
export function packFields(rows: i32, base: i32, flagOfNull: i32): void {
  for (let row = 0; row < rows * 4; row += 4) {
    const start = load<i32>(CELL_STARTS + row);
    const at = load<i32>(ENDS + row);
    const length = start < 0 ? 0 : load<i32>(CELL_ENDS + row) - start;
    if (start < 0) store<i32>(FLAGS + row, load<i32>(FLAGS + row) | flagOfNull);
    store<u16>(at, start < 0 ? 0 : length + 1);
    for (let done = 0; done < length; done += 8) store<i64>(at + 2 + done, load<i64>(base + start + done));
    store<i32>(at + 2 + length, 0);
    store<i32>(ENDS + row, at + ((length + 5) & ~3));
  }
}

/** A `width` of 0 is text. Returns the first row that holds no number, or -1. */
export function packNumbers(rows: i32, base: i32, width: i32, scale: i32): i32 {
  for (let row = 0; row < rows * 4; row += 4) {
    const start = load<i32>(CELL_STARTS + row);
    const at = load<i32>(ENDS + row);
    let end = at + 4;
    if (start < 0) store<i32>(at, IS_NULL);
    else if (width > 0) end = putInteger(at, base + start, width, scale);
    else end = putDecimal(at, base + start, base + load<i32>(CELL_ENDS + row), scale);
    if (end === 0) return row / 4;
    store<i32>(ENDS + row, end);
  }
  return -1;
}

/** The value is the row's in DOUBLES. */
export function packDoubles(rows: i32): void {
  for (let row = 0; row < rows * 4; row += 4) {
    const isNull = load<i32>(CELL_STARTS + row) < 0;
    const at = load<i32>(ENDS + row);
    store<i32>(at, isNull ? 0 : 1);
    store<f64>(at + 4, load<f64>(DOUBLES + 2 * row));
    store<i32>(ENDS + row, at + (isNull ? 4 : 12));
  }
}

/** The same word for every row. */
export function packWord(rows: i32, word: i32): void {
  for (let row = 0; row < rows * 4; row += 4) {
    store<i32>(load<i32>(ENDS + row), word);
    store<i32>(ENDS + row, load<i32>(ENDS + row) + 4);
  }
}

/** The amount of a row that is only counted. */
export function packOnes(rows: i32): void {
  packWord(rows, DIGITS_PER_WORD << 16);
  packWord(rows, 1);
}

export function readBinaryTimes(rows: i32, base: i32, microsPerUnit: f64, target: i32): void {
  for (let row = 0; row < rows * 4; row += 4) {
    const start = load<i32>(CELL_STARTS + row);
    store<f64>(target + 2 * row, start < 0 ? 0 : load<f64>(base + start) * microsPerUnit);
  }
}

function twoDigits(at: i32): i32 {
  return i32(load<u8>(at)) * 10 + i32(load<u8>(at + 1)) - 11 * ZERO;
}

/**
 * Reads the rows after `known`, for as long as each time is `YYYY-MM-DD hh:mm:ss[.ffffff]` on the day of that row,
 * whose reading is already in `target`. Returns the first row that is not.
 */
export function readSameDay(rows: i32, base: i32, known: i32, target: i32): i32 {
  const first = base + load<i32>(CELL_STARTS + known * 4);
  if (base + load<i32>(CELL_ENDS + known * 4) - first < 19 || load<u8>(first + 4) !== DASH) return known + 1;
  const midnight = load<f64>(target + known * 8) - timeOfDay(first, base + load<i32>(CELL_ENDS + known * 4));
  for (let row = known + 1; row < rows; row++) {
    if (load<i32>(CELL_STARTS + row * 4) < 0) continue;
    const start = base + load<i32>(CELL_STARTS + row * 4);
    const end = base + load<i32>(CELL_ENDS + row * 4);
    if (end - start < 19 || load<i64>(start) !== load<i64>(first) || load<u16>(start + 8) !== load<u16>(first + 8))
      return row;
    store<f64>(target + row * 8, midnight + timeOfDay(start, end));
  }
  return rows;
}

/** In microseconds. */
function timeOfDay(start: i32, end: i32): f64 {
  let micros = 0;
  for (let at = start + 20, worth = 100_000; at < end && worth > 0; at++, worth /= 10)
    micros += (i32(load<u8>(at)) - ZERO) * worth;
  return f64(twoDigits(start + 11) * 3600 + twoDigits(start + 14) * 60 + twoDigits(start + 17)) * 1e6 + f64(micros);
}

/** Whether any cell has exactly `bytes`, or more than `longest`. */
export function hasCellOf(rows: i32, bytes: i32, longest: i32): bool {
  for (let row = 0; row < rows * 4; row += 4) {
    const length = load<i32>(CELL_ENDS + row) - load<i32>(CELL_STARTS + row);
    if (load<i32>(CELL_STARTS + row) >= 0 && (length === bytes || length > longest)) return true;
  }
  return false;
}
