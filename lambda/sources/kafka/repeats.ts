import { closeSync, readSync, writeFileSync } from 'node:fs';
import { setImmediate as yieldToTimers } from 'node:timers/promises';
import { openNamelessFile } from '../../compare/temporary-file.ts';

const BUCKETS = 256;
const HASH_BYTES = 8;

function countEqualNeighbours(hashes: BigUint64Array): number {
  const words = new Uint32Array(hashes.sort().buffer, hashes.byteOffset, hashes.length * 2);
  let equal = 0;
  for (let at = 2; at < words.length; at += 2)
    if (words[at] === words[at - 2] && words[at + 1] === words[at - 1]) equal++;
  return equal;
}

/**
 * Counts repeats in fixed memory, keeping only a 64-bit hash of each row. Full buffers go, sorted, to a temporary file.
 * Among 100 million rows, the chance of one false repeat is 3 in 10,000.
 */
export class RepeatCounter {
  private readonly hashes: BigUint64Array;
  private readonly words: Uint32Array;
  private filled = 0;
  private file: number | undefined;
  /** For each buffer in the file, the index at which each bucket starts, and that at which the last ends. */
  private readonly spills: number[][] = [];

  constructor(capacity = 2 ** 21) {
    this.hashes = new BigUint64Array(capacity);
    this.words = new Uint32Array(this.hashes.buffer);
  }

  add(...texts: string[]): void {
    let low = 0x811c9dc5 | 0;
    let high = 0x9e3779b9 | 0;
    for (const text of texts) {
      // One step past the end marks where the text ends.
      for (let at = 0; at <= text.length; at++) {
        low = Math.imul(low ^ (at < text.length ? text.charCodeAt(at) : -1), 0x85ebca6b);
        low ^= low >>> 15;
        high = Math.imul(high + low, 0xc2b2ae35);
        high ^= high >>> 13;
        low = (low + high) | 0;
      }
    }
    this.words[2 * this.filled] = low;
    this.words[2 * this.filled + 1] = high;
    if (++this.filled === this.hashes.length) this.spill();
  }

  private spill(): void {
    this.file ??= openNamelessFile();
    this.hashes.subarray(0, this.filled).sort();
    writeFileSync(this.file, this.words.subarray(0, 2 * this.filled));
    const written = this.spills.at(-1)?.at(-1) ?? 0;
    let index = 0;
    const startOf = (_: unknown, bucket: number): number => {
      while (index < this.filled && (this.words[2 * index + 1] ?? 0) >>> 24 < bucket) index++;
      return written + index;
    };
    this.spills.push(Array.from({ length: BUCKETS + 1 }, startOf));
    this.filled = 0;
  }

  async count(): Promise<number> {
    if (this.file === undefined) return countEqualNeighbours(this.hashes.subarray(0, this.filled));
    this.spill();
    let repeats = 0;
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const slices = this.spills.map(({ [bucket]: from = 0, [bucket + 1]: to = 0 }) => ({ from, length: to - from }));
      const hashes = new BigUint64Array(slices.reduce((sum, { length }) => sum + length, 0));
      let filled = 0;
      for (const { from, length } of slices) {
        filled += readSync(this.file, hashes, filled, length * HASH_BYTES, from * HASH_BYTES);
      }
      repeats += countEqualNeighbours(hashes);
      await yieldToTimers();
    }
    return repeats;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
  }
}
