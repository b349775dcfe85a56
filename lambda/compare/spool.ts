import { BLOCK_SPACING, BLOCKS, FILLED, PARTITIONS } from './format.ts';
import type { Kernel } from './kernel.ts';
import { TemporaryFile } from './temporary-file.ts';

/** One side's records, partitioned by their key's hash. Each partition has one block in the kernel, and the rest on disk. */
export class Spool {
  private readonly kernel: Kernel;
  private readonly side: number;
  private readonly spilled: { position: number; words: number }[][] = Array.from({ length: PARTITIONS }, () => []);
  private readonly file = new TemporaryFile();

  constructor(kernel: Kernel, side: number) {
    this.kernel = kernel;
    this.side = side;
  }

  /** Takes the batch that the kernel has packed, and returns how many of its rows lie in the window. */
  add(rows: number, records: number, stride: number): number {
    this.kernel.host.spillBlock = this.spill;
    return this.kernel.run.spoolRecords(rows, records, stride, this.side);
  }

  /** Once every row is in. */
  blockCount(partition: number): number {
    this.kernel.host.spillBlock = this.spill;
    this.kernel.run.emptyTray(this.side * PARTITIONS + partition);
    return (this.spilled[partition]?.length ?? 0) + 1;
  }

  /** Copies a block to an address in the kernel, and returns its bytes. */
  readBlock(partition: number, index: number, address: number): number {
    const { bytes, words } = this.kernel;
    const block = this.spilled[partition]?.[index];
    if (block) {
      this.file.read(block.position, block.words, words, address / 4);
      return block.words * 4;
    }
    const place = this.side * PARTITIONS + partition;
    const [start, length] = [BLOCKS + place * BLOCK_SPACING, words[FILLED / 4 + place] as number];
    bytes.copyWithin(address, start, start + length);
    return length;
  }

  close(): void {
    this.file.close();
  }

  private readonly spill = (partition: number, address: number, bytes: number): void => {
    const block = this.kernel.words.subarray(address / 4, (address + bytes) / 4);
    this.spilled[partition]?.push({ position: this.file.append(block), words: block.length });
  };
}
