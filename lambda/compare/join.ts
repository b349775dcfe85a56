// Matches the two sides' keys, a partition at a time. A key that has one equal row on each side, as nearly all do, is
// dismissed in the kernel; only the others become objects.

import { setImmediate } from 'node:timers/promises';
import { BUSINESS, LONGEST_RECORD_WORDS, PARTITIONS, WORK } from './format.ts';
import type { Kernel } from './kernel.ts';
import type { PackedPlace } from './record.ts';
import type { Spool } from './spool.ts';

const WAREHOUSE = 1;
const SLOT_BYTES = 8;
/** No block is longer than the longest record, nor holds more keys than this. */
const MOST_BLOCK_BYTES = LONGEST_RECORD_WORDS * 4;
const MOST_BLOCK_KEYS = 700;
/** Offset 0 stands for no record. */
const FIRST_OFFSET = 4;

/** Collects the records of a key that needs a closer look. `record` is valid during the call. */
export interface Collector<Group> {
  begin(record: PackedPlace): Group;
  add(group: Group, side: number, record: PackedPlace): void;
  end(group: Group): void;
  /** While it wants them, `sample` gets keys that both sides hold, equal or not, with the first record of each. */
  wantsSample(): boolean;
  sample(group: Group): void;
}

/** Drives kernel/table.ts. */
class JoinTable<Group> {
  private readonly kernel: Kernel;
  private readonly collector: Collector<Group>;
  private slotBytes = 2048 * SLOT_BYTES;
  /** The offsets at which the business's records end, and all of them. */
  private businessEnd = FIRST_OFFSET;
  private used = FIRST_OFFSET;
  /** Of keys that repeat, by the offset of their first record. */
  private readonly groups = new Map<number, Group>();

  constructor(kernel: Kernel, collector: Collector<Group>) {
    this.kernel = kernel;
    this.collector = collector;
    kernel.run.emptySlots(this.slotBytes);
    kernel.host.collectRepeat = (first, side, record) => {
      const group = this.groups.get(first) ?? collector.begin(this.at(record));
      this.groups.set(first, group);
      collector.add(group, side, this.at(record));
    };
  }

  /** Returns the block's bytes. */
  enter(side: number, spool: Spool, partition: number, block: number): number {
    const { kernel, used } = this;
    if ((kernel.run.keyCount() + MOST_BLOCK_KEYS) * 2 * SLOT_BYTES > this.slotBytes) this.grow();
    kernel.reserve(this.slotBytes + used + MOST_BLOCK_BYTES);
    const bytes = spool.readBlock(partition, block, WORK + this.slotBytes + used);
    this.used = kernel.run.enterRecords(side, used, used + bytes);
    if (side === BUSINESS) this.businessEnd = this.used;
    return bytes;
  }

  sample(): void {
    const { collector } = this;
    const { nextCommon } = this.kernel.run;
    for (let slot = nextCommon(0); slot >= 0 && collector.wantsSample(); slot = nextCommon(slot + SLOT_BYTES))
      collector.sample(this.collect(slot));
  }

  /** Hands over every key that is not plainly equal, and empties the table. */
  drain(): void {
    const { nextUnequal, emptySlots } = this.kernel.run;
    for (let slot = nextUnequal(0); slot >= 0; slot = nextUnequal(slot + SLOT_BYTES))
      this.collector.end(this.collect(slot, this.groups));
    emptySlots(this.slotBytes);
    this.groups.clear();
    this.used = this.businessEnd = FIRST_OFFSET;
  }

  private offsetIn(slot: number, side: number): number {
    return Math.abs(this.kernel.words[((WORK + slot) >> 2) + side] as number);
  }

  private at(offset: number): PackedPlace {
    const { bytes, view } = this.kernel;
    return { bytes, view, at: WORK + this.slotBytes + offset };
  }

  private collect(slot: number, begun?: Map<number, Group>): Group {
    const { collector } = this;
    const business = this.offsetIn(slot, BUSINESS);
    const warehouse = this.offsetIn(slot, WAREHOUSE);
    const group = begun?.get(business || warehouse) ?? collector.begin(this.at(business || warehouse));
    if (business !== 0) collector.add(group, BUSINESS, this.at(business));
    if (warehouse !== 0) collector.add(group, WAREHOUSE, this.at(warehouse));
    return group;
  }

  /** Moves the records behind twice as many slots, and enters them again. They keep their offsets. */
  private grow(): void {
    const { kernel, slotBytes, businessEnd, used } = this;
    this.slotBytes *= 2;
    kernel.reserve(this.slotBytes + used);
    kernel.bytes.copyWithin(WORK + this.slotBytes, WORK + slotBytes, WORK + slotBytes + used);
    kernel.run.emptySlots(this.slotBytes);
    kernel.run.enterRecords(BUSINESS, FIRST_OFFSET, businessEnd);
    kernel.run.enterRecords(WAREHOUSE, businessEnd, used);
  }
}

const BYTES_BETWEEN_PAUSES = 2_000_000;

/** Matches the business's spool with the warehouse's. It pauses often, so that the deadline's timer and other pipelines get their turn. */
export async function join<Group>(
  kernel: Kernel,
  spools: Spool[],
  collector: Collector<Group>,
  stop: AbortSignal,
): Promise<void> {
  stop.throwIfAborted();
  const table = new JoinTable(kernel, collector);
  let sincePause = 0;
  for (let partition = 0; partition < PARTITIONS; partition++) {
    for (const [side, spool] of spools.entries()) {
      for (let block = 0, blocks = spool.blockCount(partition); block < blocks; block++) {
        sincePause += table.enter(side, spool, partition, block);
        if (sincePause < BYTES_BETWEEN_PAUSES) continue;
        sincePause = 0;
        await setImmediate();
        stop.throwIfAborted();
      }
    }
    if (kernel.run.keyCount() === 0) continue;
    table.sample();
    table.drain();
  }
}
