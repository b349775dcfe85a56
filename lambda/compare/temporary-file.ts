import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// A write of half a megabyte costs under half as much a byte as a write of one block.
const BATCH_WORDS = 131_072;

/** Unlinked at once, so that the system frees it however the process ends. */
export function openNamelessFile(): number {
  const path = join(tmpdir(), `tieout-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}

/** Words on disk; the file is made when a batch is full. Writes are synchronous, so a slow disk holds the source back. */
export class TemporaryFile {
  private file: number | undefined;
  private batch: Int32Array | undefined;
  private batched = 0;
  private written = 0;
  private closed = false;

  /** Returns the word at which they can be read. */
  append(words: Int32Array): number {
    // Rows may still be arriving, and by now the descriptor may be another file's.
    if (this.closed) throw new Error('the comparison has ended');
    this.batch ??= new Int32Array(BATCH_WORDS);
    if (this.batched + words.length > BATCH_WORDS) this.flush(this.batch);
    this.batch.set(words, this.batched);
    this.batched += words.length;
    return this.written + this.batched - words.length;
  }

  /** Reads what one `append` wrote. */
  read(position: number, words: number, target: Int32Array, offset: number): void {
    if (this.closed || !this.batch) throw new Error('the comparison has ended');
    const inBatch = position - this.written;
    if (inBatch >= 0) target.set(this.batch.subarray(inBatch, inBatch + words), offset);
    else if (readSync(this.file as number, target, offset * 4, words * 4, position * 4) !== words * 4)
      throw new Error('the temporary file was cut short');
  }

  close(): void {
    if (this.file !== undefined && !this.closed) closeSync(this.file);
    this.closed = true;
  }

  private flush(batch: Int32Array): void {
    try {
      this.file ??= openNamelessFile();
      for (let done = 0, bytes = this.batched * 4; done < bytes; )
        done += writeSync(this.file, batch, done, bytes - done, this.written * 4 + done);
    } catch (cause) {
      throw new Error(`they could not be kept in the temporary folder ${tmpdir()}`, { cause });
    }
    this.written += this.batched;
    this.batched = 0;
  }
}
