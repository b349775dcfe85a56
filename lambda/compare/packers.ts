// Each packs one cell of every row in a batch, by handing the kernel what it cannot work out itself.
import type { KeyRule, Span } from '../keys/rules.ts';
import { BATCH_ROWS, type NumberFormat, type RowBatch, type TimeFormat } from '../model/cells.ts';
import { readMicros } from '../model/clock.ts';
import { CELL_ENDS, CELL_STARTS, MOST_CHARACTERS } from './format.ts';
import type { Kernel } from './kernel.ts';

/** A batch whose bytes have been copied into the kernel. */
export interface LoadedBatch {
  kernel: Kernel;
  batch: RowBatch;
  /** The address that the batch's offsets count from. */
  base: number;
  /** The address of room for one column's values as a rule rewrites them. */
  spare: number;
}

export type Packer = (loaded: LoadedBatch, column: number) => void;

/** Makes a column the kernel's cell at hand. */
function select({ kernel, batch: { rows, starts, ends } }: LoadedBatch, column: number): void {
  const first = column * BATCH_ROWS;
  kernel.words.set(starts.subarray(first, first + rows), CELL_STARTS / 4);
  kernel.words.set(ends.subarray(first, first + rows), CELL_ENDS / 4);
}

const span: Span = { bytes: Buffer.alloc(0), start: 0, end: 0 };

function rewrite(
  { kernel, batch, base, spare }: LoadedBatch,
  rule: KeyRule | undefined,
  longest: number,
  shorten: KeyRule,
): void {
  const { words } = kernel;
  const { bytes, rows } = batch;
  for (let row = 0, free = spare; row < rows; row++) {
    span.start = words[CELL_STARTS / 4 + row] as number;
    if (span.start < 0) continue;
    span.end = words[CELL_ENDS / 4 + row] as number;
    if (span.bytes !== bytes) span.bytes = bytes;
    rule?.(span);
    if (span.end - span.start > longest) shorten(span);
    let { start, end } = span;
    if (span.bytes !== bytes) {
      const target = kernel.bytes;
      for (start = free - base; span.start < span.end; ) target[free++] = span.bytes[span.start++] as number;
      end = free - base;
    }
    words[CELL_STARTS / 4 + row] = start;
    words[CELL_ENDS / 4 + row] = end;
  }
}

/** `shorten` gets a text of more than `longest` bytes. */
export function textPacker(rule: KeyRule | undefined, longest: number, shorten: KeyRule, flagOfNull = 0): Packer {
  return (loaded, column) => {
    const { kernel, batch, base } = loaded;
    select(loaded, column);
    const changesAny = rule && rule.onlyBytes === undefined;
    if (changesAny || kernel.run.hasCellOf(batch.rows, rule?.onlyBytes ?? -1, longest))
      rewrite(loaded, rule, longest, shorten);
    kernel.run.packFields(batch.rows, base, flagOfNull);
  };
}

/** `scale` is how many decimal places the number implies beyond those that it is written with. */
export function numberPacker({ binary = { width: 0, scale: 0 } }: NumberFormat, scale: number, what: string): Packer {
  return (loaded, column) => {
    const { kernel, batch, base } = loaded;
    select(loaded, column);
    const refused = kernel.run.packNumbers(batch.rows, base, binary.width, binary.scale + scale);
    if (refused < 0) return;
    const cell = column * BATCH_ROWS + refused;
    const text = batch.bytes.toString('latin1', batch.starts[cell], batch.ends[cell]);
    throw new Error(
      text.length > MOST_CHARACTERS ? `${what} has more than ${MOST_CHARACTERS} digits` : `${what} is ${text}`,
    );
  };
}

/** `fill` leaves each row's double in DOUBLES. */
export function doublePacker(fill: Packer): Packer {
  return (loaded, column) => {
    fill(loaded, column);
    select(loaded, column);
    loaded.kernel.run.packDoubles(loaded.batch.rows);
  };
}

/** Leaves each row's reading of a time at `target`: see `readMicros`. */
export function readTimes(loaded: LoadedBatch, column: number, format: TimeFormat, target: number): void {
  const { kernel, batch, base } = loaded;
  const { bytes, rows, starts, ends } = batch;
  select(loaded, column);
  if (format.isBinary) {
    kernel.run.readBinaryTimes(rows, base, 1e6 / format.unitsPerSecond, target);
    return;
  }
  // Most rows are of the same day as the row before, and the kernel reads those without a calendar.
  for (let row = 0; row < rows; ) {
    const start = starts[column * BATCH_ROWS + row] as number;
    const reading = start < 0 ? 0 : readMicros(bytes, start, ends[column * BATCH_ROWS + row] as number, format);
    kernel.doubles[target / 8 + row] = reading;
    row = start >= 0 && Number.isSafeInteger(reading) ? kernel.run.readSameDay(rows, base, row, target) : row + 1;
  }
}
