// The hash table in which one partition's keys are matched. A key that has one equal row on each side, as nearly all
// do, is dismissed by comparing words; only the others become objects.

import { setImmediate } from 'node:timers/promises';
import { HAS_NULL } from './amounts.ts';
import { HEADER_WORDS, keyWords, LONGEST_RECORD_WORDS, type PackedPlace, recordWords, valueWords } from './record.ts';
import { PARTITIONS, type Spool } from './spool.ts';

export const BUSINESS = 0;
const WAREHOUSE = 1;
const SHORTEST_RECORD_WORDS = 6;
/** A block that is longer than usual holds one record. */
const BLOCK_WORDS = LONGEST_RECORD_WORDS;
const SLOTS_PER_KEY = 2;

/** Collects the records of a key that needs a closer look. `record` is valid during the call. */
export interface Collector<Group> {
  begin(record: PackedPlace): Group;
  add(group: Group, side: number, record: PackedPlace): void;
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

function slotOf(slots: Int32Array, words: Int32Array, record: number): number {
  const hash = words[record] as number;
  const size = keyWords(words[record + 1] as number);
  const mask = slots.length - 1;
  for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
    const held = (slots[slot] as number) || (slots[slot + 1] as number);
    if (held === 0) return slot;
    if (words[held] === hash && keyWords(words[held + 1] as number) === size && sameWords(words, held, record, size))
      return slot;
  }
}

/** Of two records with the same key. */
function agree(words: Int32Array, a: number, b: number): boolean {
  const header = words[a + 1] as number;
  const key = keyWords(header);
  if (valueWords(header) !== valueWords(words[b + 1] as number)) return false;
  return (
    ((words[a + HEADER_WORDS + key] as number) & HAS_NULL) === 0 &&
    sameWords(words, a + key, b + key, valueWords(header))
  );
}

const cursorOver = ({ buffer }: Int32Array): PackedPlace => ({
  bytes: Buffer.from(buffer),
  view: new DataView(buffer),
  at: 0,
});

class JoinTable<Group> {
  /** The first record of each key and side. Later ones are collected as they come, so repeats take no room. */
  words = new Int32Array(2 * BLOCK_WORDS);
  private cursor = cursorOver(this.words);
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
    if (this.used + BLOCK_WORDS <= this.words.length) return;
    const larger = new Int32Array(this.words.length * 2);
    larger.set(this.words);
    [this.words, this.cursor] = [larger, cursorOver(larger)];
  }

  /** Enters the records that were just read to `used`. */
  enter(side: number, blockWords: number): void {
    while ((this.keys + blockWords / SHORTEST_RECORD_WORDS) * 2 * SLOTS_PER_KEY > this.slots.length) this.grow();
    const { words, slots } = this;
    let { used, keys } = this;
    for (let record = used, end = record + blockWords; record < end; ) {
      const size = recordWords(words[record + 1] as number);
      const slot = slotOf(slots, words, record);
      if (slots[slot + side] === 0) {
        const other = slots[slot + 1 - side] as number;
        if (other === 0) keys++;
        if (record !== used) words.copyWithin(used, record, record + size);
        // The business's records come first, so a warehouse record is compared while both are in the cache.
        slots[slot + side] = other !== 0 && agree(words, other, used) ? -used : used;
        used += size;
      } else this.collectRepeat(slot, side, record);
      record += size;
    }
    this.used = used;
    this.keys = keys;
  }

  sample(): void {
    const { slots, collector } = this;
    for (let slot = 0; slot < slots.length && collector.wantsSample(); slot += 2)
      if (slots[slot + BUSINESS] !== 0 && slots[slot + WAREHOUSE] !== 0) collector.sample(this.collect(slot));
  }

  /** Hands over every key that is not plainly equal, and empties the table. */
  drain(): void {
    const { slots, groups, collector } = this;
    for (const [slot, group] of groups) {
      collector.end(this.collect(slot, group));
      slots.fill(0, slot, slot + 2);
    }
    // One test passes over both empty slots and those that agree, so the processor seldom guesses it wrong.
    for (let slot = 0; slot < slots.length; slot += 2)
      if (((slots[slot] as number) | (slots[slot + 1] as number)) > 0) collector.end(this.collect(slot));
    slots.fill(0);
    groups.clear();
    [this.used, this.keys] = [1, 0];
  }

  private at(record: number): PackedPlace {
    this.cursor.at = record * 4;
    return this.cursor;
  }

  private collect(slot: number, begun?: Group): Group {
    const { slots, collector } = this;
    const business = slots[slot + BUSINESS] as number;
    const warehouse = Math.abs(slots[slot + WAREHOUSE] as number);
    const group = begun ?? collector.begin(this.at(business || warehouse));
    if (business !== 0) collector.add(group, BUSINESS, this.at(business));
    if (warehouse !== 0) collector.add(group, WAREHOUSE, this.at(warehouse));
    return group;
  }

  private collectRepeat(slot: number, side: number, record: number): void {
    const group = this.groups.get(slot) ?? this.collector.begin(this.at(record));
    this.groups.set(slot, group);
    this.collector.add(group, side, this.at(record));
  }

  private grow(): void {
    const { slots, groups } = this;
    [this.slots, this.groups] = [new Int32Array(slots.length * 2), new Map()];
    for (let old = 0; old < slots.length; old += 2) {
      const held = (slots[old] as number) || (slots[old + 1] as number);
      if (held === 0) continue;
      const [slot, group] = [slotOf(this.slots, this.words, held), groups.get(old)];
      this.slots.set(slots.subarray(old, old + 2), slot);
      if (group) this.groups.set(slot, group);
    }
  }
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
