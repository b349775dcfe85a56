// How each of `columns` is packed, so that the same value in two types is the same words, and how it is shown.
import { createHash } from 'node:crypto';
import { type KeyRule, keyRule } from '../keys/rules.ts';
import { keyShower } from '../keys/text.ts';
import { BATCH_ROWS, type ColumnType } from '../model/cells.ts';
import { convertReadings, instantReader, isoMicros, MOST_MICROS, readingIn } from '../model/clock.ts';
import { integerAt, readNumber } from './amounts.ts';
import { DOUBLES, MOST_AMOUNT_WORDS, VALUE_WORDS } from './format.ts';
import { doublePacker, numberPacker, type Packer, readTimes, textPacker } from './packers.ts';
import { cutText, type PackedPlace, readField } from './record.ts';

interface ColumnCodec {
  /** For one side's, or one shard's, own type. */
  packerFor(own: ColumnType): Packer;
  read(cursor: PackedPlace): string | null;
}

const LONGEST_TEXT_BYTES = 250;
const DIGEST_DIGITS = 32;
/** So that a text which was shortened is always longer than one which was not. */
const DIGEST_EXTRA_BYTES = 4;

/** A long text keeps its beginning, and a digest stands for the whole. */
function digestRule(longest: number): KeyRule {
  return (span) => {
    const { bytes, start, end } = span;
    const digest = createHash('sha256').update(bytes.subarray(start, end)).digest('hex');
    const tail = Buffer.from(`… #${digest.slice(0, DIGEST_DIGITS)}`);
    const kept = cutText(bytes, start + longest + DIGEST_EXTRA_BYTES - tail.length, end);
    span.bytes = Buffer.concat([bytes.subarray(start, kept), tail]);
    span.start = 0;
    span.end = span.bytes.length;
  };
}

function textCodec(types: ColumnType[], zone: string, longest: number): ColumnCodec {
  const show = keyShower(types);
  return {
    packerFor: (own) => textPacker(keyRule(own, types, zone), longest, digestRule(longest)),
    read: (cursor) => readField(cursor, show),
  };
}

function doubleCodec(fill: (own: ColumnType) => Packer, show: (value: number) => string): ColumnCodec {
  return {
    packerFor: (own) => doublePacker(fill(own)),
    read(cursor) {
      const { view, at } = cursor;
      const isNull = view.getInt32(at, true) === 0;
      cursor.at += isNull ? 4 : 12;
      return isNull ? null : show(view.getFloat64(at + 4, true));
    },
  };
}

const showNoTime = (reading: number): string =>
  Number.isFinite(reading) ? 'a day that no calendar has' : String(reading);

/** Where a side has no zone, both are read on its clock: in the hour that repeats, its reading stands for two instants. */
function instantCodec(types: ColumnType[]): ColumnCodec {
  const zone = types.find(({ time }) => time?.zone)?.time?.zone;
  const [toReading, toInstant] = [readingIn(zone), instantReader({ zone })];
  return doubleCodec(
    ({ time = { unitsPerSecond: 1 } }) => {
      const fromOwn = instantReader(time);
      return (loaded, column) => {
        readTimes(loaded, column, time, DOUBLES);
        if (time.zone === zone) return;
        const readings = loaded.kernel.doubles.subarray(DOUBLES / 8, DOUBLES / 8 + loaded.batch.rows);
        convertReadings(readings, (reading) => toReading(fromOwn(reading)));
      };
    },
    (reading) => (Math.abs(reading) < MOST_MICROS ? isoMicros(toInstant(reading)) : showNoTime(reading)),
  );
}

/** Beside a float, a number is the double that its shortest text stands for. */
const floatCodec = doubleCodec(
  (own) =>
    ({ kernel, batch: { bytes, view, rows, starts, ends } }, column) => {
      for (let row = 0, cell = column * BATCH_ROWS; row < rows; row++, cell++) {
        const [start, end] = [starts[cell] as number, ends[cell] as number];
        if (start < 0) continue;
        const text = own.binary
          ? `${integerAt(view, start, end)}e-${own.binary.scale}`
          : bytes.toString('latin1', start, end);
        // Adding zero makes -0 into 0.
        kernel.doubles[DOUBLES / 8 + row] = Number(text.replace(/inf$/, 'Infinity')) + 0;
      }
    },
  String,
);

/** `types` has, for each column, its type in the business and in the warehouse. They are of one family. */
export function columnCodecs(types: ColumnType[][], zone: string): ColumnCodec[] {
  const room = Math.floor((VALUE_WORDS - MOST_AMOUNT_WORDS) / types.length) * 4 - 2 - DIGEST_EXTRA_BYTES;
  return types.map((pair) => {
    const family = pair[0]?.family;
    if (family === 'instant') return instantCodec(pair);
    if (family !== 'number') return textCodec(pair, zone, Math.min(room, LONGEST_TEXT_BYTES));
    if (pair.some(({ isFloat }) => isFloat)) return floatCodec;
    return { packerFor: (own) => numberPacker(own, 0, `a value of ${own.name}`), read: readNumber };
  });
}
