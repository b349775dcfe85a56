// The hash table in which one partition's keys are matched. A key that has one equal row on each side, as nearly all
// do, is dismissed by comparing words; only the others become objects.

import { setImmediate } from 'node:timers/promises';
import { HAS_NULL, HEADER_WORDS, IN_WINDOW, keyWords, recordWords, valueWords } from './record.ts';
import { LARGEST_BLOCK_WORDS, PARTITIONS, type Spool } from './spool.ts';

export const BUSINESS = 0;
const WAREHOUSE = 1;

/** Collects the records of a key that needs a closer look. `record` is an offset in bytes, valid during the call. */
export interface Collector<Group> {
  begin(bytes: Buffer, record: number): Group;
  add(group: Group, side: number, bytes: Buffer, record: number): void;
  end(group: Group): void;
  /** While it wants them, `sample` gets keys that both sides hold, equal or not, with the first record of each. */
  wantsSample(): boolean;
  sample(group: Group): void;
}

function sameWords(words: Int32Array, a: number, b: number, count: number): boolean {
  for (let word = HEADER_WORDS; word < HEADER_WORDS + count; word++)
    if (words[a + word] !== words[b + word]) return false;
  return true;
}

class JoinTable<Group> {
  /** The first record of each key and side. Later ones are collected as they come, so repeats take no room. */
  words = new Int32Array(2 * LARGEST_BLOCK_WORDS);
  bytes: Buffer = Buffer.from(this.words.buffer);
  /** Where the next block goes. Offset 0 stands for no record. */
  used = 1;
  /** For each slot, the offsets of the business's record and of the warehouse's, which is negative when they agree. */
  private slots = new Int32Array(64);
  private keys = 0;
  private groups = new Map<number, Group>();
  private readonly collector: Collector<Group>;

  constructor(collector: Collector<Group>) {
    this.collector = collector;
  }

  makeRoom(): void {
    if (this.used + LARGEST_BLOCK_WORDS <= this.words.length) return;
    const larger = new Int32Array(this.words.length * 2);
    larger.set(this.words);
    [this.words, this.bytes] = [larger, Buffer.from(larger.buffer)];
  }

  /** Enters the records that were just read to `used`. */
  enter(side: number, blockWords: number): void {
    const { words } = this;
    for (let record = this.used, end = record + blockWords; record < end; ) {
      if (this.keys * 4 >= this.slots.length) this.grow();
      const size = recordWords(words[record + 1] as number);
      const slot = this.slotOf(record);
      if (this.slots[slot + side] === 0) {
        if (this.slots[slot + 1 - side] === 0) this.keys++;
        if (record !== this.used) words.copyWithin(this.used, record, record + size);
        // The business's records come first, so a warehouse record is compared while both are in the cache.
        const agrees = side === WAREHOUSE && agree(words, this.slots[slot] as number, this.used);
        this.slots[slot + side] = agrees ? -this.used : this.used;
        this.used += size;
      } else {
        const group = this.groups.get(slot) ?? this.collector.begin(this.bytes, record * 4);
        this.groups.set(slot, group);
        this.collector.add(group, side, this.bytes, record * 4);
      }
      record += size;
    }
  }

  sample(): void {
    const { slots, bytes, collector } = this;
    for (let slot = 0; slot < slots.length && collector.wantsSample(); slot += 2) {
      const business = slots[slot + BUSINESS] as number;
      const warehouse = slots[slot + WAREHOUSE] as number;
      if (business === 0 || warehouse === 0) continue;
      const group = collector.begin(bytes, business * 4);
      collector.add(group, BUSINESS, bytes, business * 4);
      collector.add(group, WAREHOUSE, bytes, Math.abs(warehouse) * 4);
      collector.sample(group);
    }
  }

  /** Hands over every key that is not plainly equal, and empties the table. */
  drain(): void {
    const { slots, bytes, groups, collector } = this;
    for (let slot = 0; slot < slots.length; slot += 2) {
      const business = slots[slot + BUSINESS] as number;
      const warehouse = slots[slot + WAREHOUSE] as number;
      if (business === 0 && warehouse === 0) continue;
      const repeated = groups.size > 0 ? groups.get(slot) : undefined;
      if (!repeated && warehouse < 0) continue;
      const group = repeated ?? collector.begin(bytes, (business || warehouse) * 4);
      if (business !== 0) collector.add(group, BUSINESS, bytes, business * 4);
      if (warehouse !== 0) collector.add(group, WAREHOUSE, bytes, Math.abs(warehouse) * 4);
      collector.end(group);
    }
    slots.fill(0);
    groups.clear();
    [this.used, this.keys] = [1, 0];
  }

  private slotOf(record: number): number {
    const { slots, words } = this;
    const hash = words[record] as number;
    const size = keyWords(words[record + 1] as number);
    for (let slot = (hash << 1) & (slots.length - 1); ; slot = (slot + 2) & (slots.length - 1)) {
      const held = (slots[slot] as number) || (slots[slot + 1] as number);
      if (held === 0) return slot;
      if (words[held] === hash && keyWords(words[held + 1] as number) === size && sameWords(words, held, record, size))
        return slot;
    }
  }

  private grow(): void {
    const { slots, groups } = this;
    [this.slots, this.groups] = [new Int32Array(slots.length * 2), new Map()];
    for (let old = 0; old < slots.length; old += 2) {
      const held = (slots[old] as number) || (slots[old + 1] as number);
      if (held === 0) continue;
      const [slot, group] = [this.slotOf(held), groups.get(old)];
      this.slots.set(slots.subarray(old, old + 2), slot);
      if (group) this.groups.set(slot, group);
    }
  }
}

function agree(words: Int32Array, a: number, b: number): boolean {
  if (a === 0) return false;
  const header = words[a + 1] as number;
  const other = words[b + 1] as number;
  if ((header | other) & HAS_NULL || (header ^ other) & IN_WINDOW || valueWords(header) !== valueWords(other))
    return false;
  return sameWords(words, a + keyWords(header), b + keyWords(header), valueWords(header));
}

const WORDS_BETWEEN_PAUSES = 500_000;

/** Matches the business's spool with the warehouse's. It pauses often, so that the deadline's timer and other pipelines get their turn. */
export async function join<Group>(spools: Spool[], collector: Collector<Group>, stop: AbortSignal): Promise<void> {
  const table = new JoinTable(collector);
  let sincePause = 0;
  for (let partition = 0; partition < PARTITIONS; partition++) {
    for (const [side, spool] of spools.entries()) {
      for (let block = 0; block < spool.blockCount(partition); block++) {
        table.makeRoom();
        const words = spool.readBlock(partition, block, table.words, table.used);
        table.enter(side, words);
        sincePause += words;
        if (sincePause < WORDS_BETWEEN_PAUSES) continue;
        sincePause = 0;
        await setImmediate();
        stop.throwIfAborted();
      }
    }
    table.sample();
    table.drain();
  }
}
