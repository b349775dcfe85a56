// The hash table in which one partition's keys are matched. Its slots lie at WORK, and its records after them. A slot
// holds the offsets of a key's first record in the business and in the warehouse; the second is negative if they agree.
import { BUSINESS, HEADER_WORDS, NEEDS_LOOK, WORK } from '../format';
import { collectRepeat } from './host';

const HEADER_BYTES = HEADER_WORDS * 4;

let slotBytes = 0;
let keys = 0;

function keyBytes(record: i32): i32 {
  return (load<i32>(record + 4) & 1023) << 2;
}

function valueBytes(record: i32): i32 {
  return (load<i32>(record + 4) >> 8) & (4095 << 2);
}

function valueAt(record: i32): i32 {
  return record + HEADER_BYTES + keyBytes(record);
}

function sameBytes(a: i32, b: i32, bytes: i32): bool {
  for (let at = 0; at < bytes; at += 4) if (load<i32>(a + at) !== load<i32>(b + at)) return false;
  return true;
}

function slotOf(record: i32, records: i32): i32 {
  const hash = load<i32>(record);
  const bytes = keyBytes(record);
  let slot = (hash << 3) & (slotBytes - 1);
  for (; load<i64>(WORK + slot) !== 0; slot = (slot + 8) & (slotBytes - 1)) {
    const held = records + (load<i32>(WORK + slot) || load<i32>(WORK + slot + 4));
    if (
      load<i32>(held) === hash &&
      keyBytes(held) === bytes &&
      sameBytes(held + HEADER_BYTES, record + HEADER_BYTES, bytes)
    )
      break;
  }
  return WORK + slot;
}

function isPlainlyEqual(a: i32, b: i32): bool {
  const bytes = valueBytes(a);
  return !(load<i32>(valueAt(a)) & NEEDS_LOOK) && bytes === valueBytes(b) && sameBytes(valueAt(a), valueAt(b), bytes);
}

/** `bytes` is a power of two. */
export function emptySlots(bytes: i32): void {
  slotBytes = bytes;
  keys = 0;
  memory.fill(WORK, 0, bytes);
}

export function keyCount(): i32 {
  return keys;
}

/**
 * Enters the records between two offsets, the business's before the warehouse's, and returns where those end that it
 * keeps. A side's later records of a key are handed over at once, so repeats take no room.
 */
export function enterRecords(side: i32, from: i32, to: i32): i32 {
  const records = WORK + slotBytes;
  let kept = records + from;
  for (let record = kept, bytes = 0; record < records + to; record += bytes) {
    bytes = HEADER_BYTES + keyBytes(record) + valueBytes(record) + ((load<i32>(record + 4) >>> 22) << 2);
    const slot = slotOf(record, records);
    const business = load<i32>(slot);
    if (load<i32>(slot + side * 4) === 0) {
      if (business === 0) keys++;
      if (record !== kept) memory.copy(kept, record, bytes);
      const agrees = side !== BUSINESS && business !== 0 && isPlainlyEqual(records + business, kept);
      store<i32>(slot + side * 4, agrees ? records - kept : kept - records);
      kept += bytes;
    } else {
      const warehouse = abs(load<i32>(slot + 4));
      const first = business || warehouse;
      store<i32>(slot + 4, warehouse);
      store<i32>(valueAt(records + first), load<i32>(valueAt(records + first)) | NEEDS_LOOK);
      collectRepeat(first, side, record - records);
    }
  }
  return kept - records;
}

/** From the slot at this offset on, the first whose key is not plainly equal, or -1. */
export function nextUnequal(from: i32): i32 {
  // One test passes over both empty slots and those that agree, so the processor seldom guesses it wrong.
  for (let slot = from; slot < slotBytes; slot += 8) if (load<i64>(WORK + slot) > 0) return slot;
  return -1;
}

/** As `nextUnequal`, for a key that both sides hold. */
export function nextCommon(from: i32): i32 {
  for (let slot = from; slot < slotBytes; slot += 8)
    if (load<i32>(WORK + slot) && load<i32>(WORK + slot + 4)) return slot;
  return -1;
}
