import { TemporaryFile } from './temporary-file.ts';

export const PARTITIONS = 256;
const BLOCK_WORDS = 4096;
/** Blocks that began a power of two apart would all fall into the same few lines of the processor's cache. */
const BLOCK_SPACING = BLOCK_WORDS + 16;
const FIRST_BLOCK_WORDS = 256;

/** One side's records, partitioned by their key's hash. Each partition has one block in memory, and the rest on disk. */
export class Spool {
  private spacing = FIRST_BLOCK_WORDS;
  private blocks = new Int32Array(PARTITIONS * FIRST_BLOCK_WORDS);
  private readonly filled = new Int32Array(PARTITIONS);
  private readonly spilled: { position: number; words: number }[][] = Array.from({ length: PARTITIONS }, () => []);
  private readonly file = new TemporaryFile();

  /** The records begin `stride` words apart, and end at `ends`. */
  add(records: Int32Array, stride: number, ends: Int32Array, count: number): void {
    const { filled } = this;
    let { blocks, spacing } = this;
    for (let row = 0, record = 0; row < count; row++, record += stride) {
      const words = (ends[row] as number) - record;
      const partition = (records[record] as number) >>> 24;
      if ((filled[partition] as number) + words > Math.min(spacing, BLOCK_WORDS)) {
        if (words > BLOCK_WORDS) {
          this.spill(partition, records.subarray(record, record + words));
          continue;
        }
        this.makeRoom(partition, words);
        ({ blocks, spacing } = this);
      }
      const used = filled[partition] as number;
      // No record is shorter than six words, and a turn of a loop costs more than what it copies.
      const at = partition * spacing + used;
      blocks[at] = records[record] as number;
      blocks[at + 1] = records[record + 1] as number;
      blocks[at + 2] = records[record + 2] as number;
      blocks[at + 3] = records[record + 3] as number;
      blocks[at + 4] = records[record + 4] as number;
      blocks[at + 5] = records[record + 5] as number;
      for (let word = 6; word < words; word++) blocks[at + word] = records[record + word] as number;
      filled[partition] = used + words;
    }
  }

  blockCount(partition: number): number {
    return (this.spilled[partition]?.length ?? 0) + 1;
  }

  /** Copies a block to `target` at `offset`, and returns its words. */
  readBlock(partition: number, index: number, target: Int32Array, offset: number): number {
    const block = this.spilled[partition]?.[index];
    if (!block) {
      target.set(this.inMemory(partition), offset);
      return this.filled[partition] as number;
    }
    this.file.read(block.position, block.words, target, offset);
    return block.words;
  }

  close(): void {
    this.file.close();
  }

  private inMemory(partition: number): Int32Array {
    const start = partition * this.spacing;
    return this.blocks.subarray(start, start + (this.filled[partition] as number));
  }

  /** Blocks start small, since most days are. */
  private makeRoom(partition: number, words: number): void {
    if (this.spacing < BLOCK_SPACING) {
      const larger = new Int32Array(PARTITIONS * BLOCK_SPACING);
      for (let each = 0; each < PARTITIONS; each++) larger.set(this.inMemory(each), each * BLOCK_SPACING);
      [this.blocks, this.spacing] = [larger, BLOCK_SPACING];
    }
    const block = this.inMemory(partition);
    if (block.length + words <= BLOCK_WORDS) return;
    this.spill(partition, block);
    this.filled[partition] = 0;
  }

  private spill(partition: number, block: Int32Array): void {
    this.spilled[partition]?.push({ position: this.file.append(block), words: block.length });
  }
}
