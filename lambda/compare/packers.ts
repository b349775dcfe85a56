// Each packs one cell of every row in a batch. A loop that meets one type only is several times as fast as a row's.
import type { KeyRule, Span } from '../keys/rules.ts';
import { DASH } from '../model/ascii.ts';
import { BATCH_ROWS, type NumberFormat, type RowBatch, type TimeFormat } from '../model/cells.ts';
import { readMicros, wholeSecondMicros } from '../model/clock.ts';
import { IS_NULL, putAmount, putInteger } from './amounts.ts';
import { putField, putFieldByWords } from './record.ts';

/** Writes at each row's place in `ends`, and moves that on. */
export type Packer = (batch: RowBatch, column: number, words: Int32Array, ends: Int32Array) => void;

const span: Span = { bytes: Buffer.alloc(0), start: 0, end: 0 };

/** `shorten` gets a text of more than `longest` bytes. */
export function textPacker(rule: KeyRule | undefined, longest: number, shorten: KeyRule): Packer {
  return ({ bytes, view, rows, starts, ends: cellEnds }, column, words, ends) => {
    const lastWhole = bytes.length - 3;
    for (let row = 0, cell = column * BATCH_ROWS; row < rows; row++, cell++) {
      const start = starts[cell] as number;
      const end = cellEnds[cell] as number;
      const at = ends[row] as number;
      if (start < 0) ends[row] = putField(words, at, bytes, start, end);
      else if (!rule && end <= lastWhole && end - start <= longest)
        ends[row] = putFieldByWords(words, at, view, start, end);
      else {
        span.bytes = bytes;
        span.start = start;
        span.end = end;
        rule?.(span);
        if (span.end - span.start > longest) shorten(span);
        ends[row] =
          span.bytes === bytes && span.end <= lastWhole
            ? putFieldByWords(words, at, view, span.start, span.end)
            : putField(words, at, span.bytes, span.start, span.end);
      }
    }
  };
}

/** `scale` is how many decimal places the number implies beyond those that it is written with. */
export function numberPacker({ binary }: NumberFormat, scale: number): Packer {
  if (!binary) {
    return ({ bytes, rows, starts, ends: cellEnds }, column, words, ends) => {
      for (let row = 0, cell = column * BATCH_ROWS; row < rows; row++, cell++)
        ends[row] = putAmount(
          words,
          ends[row] as number,
          bytes,
          starts[cell] as number,
          cellEnds[cell] as number,
          scale,
        );
    };
  }
  return ({ view, rows, starts }, column, words, ends) => {
    const { width } = binary;
    const places = binary.scale + scale;
    for (let row = 0, cell = column * BATCH_ROWS; row < rows; row++, cell++) {
      const start = starts[cell] as number;
      const at = ends[row] as number;
      if (start < 0) words[at] = IS_NULL;
      ends[row] = start < 0 ? at + 1 : putInteger(words, at, view, start, start + width, places);
    }
  };
}

/** Each row's reading of a time: see `readMicros`. That of a NULL is left as it was. */
export function readTimes(batch: RowBatch, column: number, format: TimeFormat, readings: Float64Array): void {
  const { bytes, view, rows, starts, ends } = batch;
  const { isBinary } = format;
  const microsPerUnit = 1e6 / format.unitsPerSecond;
  for (let row = 0, cell = column * BATCH_ROWS; row < rows; row++, cell++) {
    const start = starts[cell] as number;
    const end = ends[cell] as number;
    if (start < 0) continue;
    if (isBinary) readings[row] = view.getFloat64(start, true) * microsPerUnit;
    else if (end - start === 19 && bytes[start + 4] === DASH) readings[row] = wholeSecondMicros(bytes, view, start);
    else readings[row] = readMicros(bytes, start, end, format);
  }
}
