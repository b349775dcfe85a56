// Begins a batch's records, `stride` bytes apart, and once their cells are packed, deals them out to the partitions.
import {
  BLOCK_BYTES,
  BLOCK_SPACING,
  BLOCKS,
  ENDS,
  FILLED,
  FLAGS,
  HEADER_WORDS,
  IN_TRAY,
  IN_WINDOW,
  IS_NULL,
  LABELS,
  NEEDS_LOOK,
  PARTITIONS,
  READINGS,
  TIME_BYTE,
  TRAY_BYTES,
  TRAY_SPACING,
  TRAYS,
  VALUES,
} from '../format';
import { spillBlock } from './host';

/** Returns the latest of the readings. `from` and `to` are the window's. */
export function beginRecords(rows: i32, records: i32, stride: i32, from: f64, to: f64): f64 {
  let newest = load<f64>(READINGS);
  for (let row = 0, record = records; row < rows * 4; row += 4, record += stride) {
    const reading = load<f64>(READINGS + 2 * row);
    if (reading > newest) newest = reading;
    store<f64>(record + TIME_BYTE, reading);
    store<i32>(FLAGS + row, reading >= from && reading < to ? IN_WINDOW : 0);
    store<i32>(ENDS + row, record + HEADER_WORDS * 4);
  }
  return newest;
}

/** It only spreads keys over partitions and slots; keys are matched by their bytes. */
function hashOf(start: i32, end: i32): u32 {
  let hash: u32 = 0;
  for (let at = start; at < end; at += 4) {
    hash = (hash ^ load<u32>(at)) * 0x9e3779b1;
    hash ^= hash >> 15;
  }
  hash *= 0x85ebca6b;
  return hash ^ (hash >> 16);
}

/** `place` counts the business's partitions, and then the warehouse's. */
function addToBlock(place: i32, records: i32, bytes: i32): void {
  const block = BLOCKS + place * BLOCK_SPACING;
  let used = load<i32>(FILLED + place * 4);
  if (bytes > BLOCK_BYTES) {
    spillBlock(place % PARTITIONS, records, bytes);
    return;
  }
  if (used + bytes > BLOCK_BYTES) {
    spillBlock(place % PARTITIONS, block, used);
    used = 0;
  }
  memory.copy(block + used, records, bytes);
  store<i32>(FILLED + place * 4, used + bytes);
}

export function emptyTray(place: i32): void {
  addToBlock(place, TRAYS + place * TRAY_SPACING, load<i32>(IN_TRAY + place * 4));
  store<i32>(IN_TRAY + place * 4, 0);
}

function addToTray(place: i32, record: i32, bytes: i32): void {
  if (load<i32>(IN_TRAY + place * 4) + bytes > TRAY_BYTES) emptyTray(place);
  if (bytes > TRAY_BYTES) {
    addToBlock(place, record, bytes);
    return;
  }
  const used = load<i32>(IN_TRAY + place * 4);
  const target = TRAYS + place * TRAY_SPACING + used;
  for (let done = 0; done < bytes; done += 8) store<i64>(target + done, load<i64>(record + done));
  store<i32>(IN_TRAY + place * 4, used + bytes);
}

/** Returns how many lie in the window. */
export function spoolRecords(rows: i32, records: i32, stride: i32, side: i32): i32 {
  let inWindow = 0;
  for (let row = 0, record = records; row < rows * 4; row += 4, record += stride) {
    const key = record + HEADER_WORDS * 4;
    const value = load<i32>(VALUES + row);
    const labels = load<i32>(LABELS + row);
    const end = load<i32>(ENDS + row);
    const hash = hashOf(key, value);
    const head = load<i32>(value) | load<i32>(FLAGS + row);
    store<u32>(record, hash);
    store<i32>(record + 4, ((value - key) >> 2) | ((labels - value) << 8) | ((end - labels) << 20));
    store<i32>(value, head & IS_NULL ? head | NEEDS_LOOK : head);
    if (head & IN_WINDOW) inWindow++;
    addToTray(side * PARTITIONS + (hash >> 24), record, end - record);
  }
  return inWindow;
}

/** The most decimal places that an amount of the batch needs. */
export function mostPlaces(rows: i32): i32 {
  let places = 0;
  for (let row = 0; row < rows * 4; row += 4) places = max(places, -(load<i32>(load<i32>(VALUES + row)) >> 24));
  return places;
}
