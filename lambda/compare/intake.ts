import { type KeyRule, keyRule } from '../keys/rules.ts';
import { BATCH_ROWS, columnTypes, keyTypes, type RowBatch, type RowLayout, type RowTotals } from '../model/cells.ts';
import { boundReadings } from '../model/clock.ts';
import type { Amount } from '../model/report.ts';
import type { Window } from '../model/window.ts';
import { HAS_NULL, IN_WINDOW, IS_NULL, MOST_AMOUNT_WORDS, putAmount, toDecimal } from './amounts.ts';
import { columnCodecs } from './columns.ts';
import type { Currencies } from './currencies.ts';
import { numberPacker, type Packer, readTimes, textPacker } from './packers.ts';
import { cutText, HEADER_WORDS, LONGEST_RECORD_WORDS, packSizes, SECTION_WORDS } from './record.ts';
import type { Spool } from './spool.ts';
import { RunningTotals, type Sums, TALLY_PLACES } from './tally.ts';

const LONGEST_KEY_BYTES = 4000;
const LONGEST_LABEL_BYTES = 250;
const ONE = Buffer.from('1');

// Shared, since a batch is packed and spooled in one call. For each row: where its record ends so far, where its value
// and its labels begin, its flags, and its time.
let words = new Int32Array(0);
const ends = new Int32Array(BATCH_ROWS);
const values = new Int32Array(BATCH_ROWS);
const labels = new Int32Array(BATCH_ROWS);
const flags = new Int32Array(BATCH_ROWS);
const readings = new Float64Array(BATCH_ROWS);
const readingHalves = new Int32Array(readings.buffer);

const refuseKey = (): never => {
  throw new Error(`a key is longer than ${LONGEST_KEY_BYTES} bytes`);
};

const packOne: Packer = ({ rows }, _, target, at) => {
  for (let row = 0; row < rows; row++) at[row] = putAmount(target, at[row] as number, ONE, 0, 1, 0);
};

/** The hash only spreads keys over partitions and slots; keys are matched by their bytes. */
function writeHeaders(target: Int32Array, stride: number, rows: number): void {
  for (let row = 0, record = 0; row < rows; row++, record += stride) {
    const value = values[row] as number;
    const label = labels[row] as number;
    let hash = 0;
    for (let at = record + HEADER_WORDS; at < value; at++) {
      hash = Math.imul(hash ^ (target[at] as number), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    hash = Math.imul(hash, 0x85ebca6b);
    target[record] = hash ^ (hash >>> 16);
    target[record + 1] = packSizes(value - record - HEADER_WORDS, label - value, (ends[row] as number) - label);
    target[record + 2] = readingHalves[2 * row] as number;
    target[record + 3] = readingHalves[2 * row + 1] as number;
    const head = target[value] as number;
    target[value] = head | (flags[row] as number) | (head & IS_NULL ? HAS_NULL : 0);
  }
}

/** What all the rows of a comparison have in common. */
export interface Matching {
  /** The business's, and the warehouse's; of several shards, that of the first to be described. */
  layouts: [RowLayout, RowLayout];
  window: Window;
  currencies: Currencies;
}

/** Takes one table's rows as they arrive, and packs them into its side's spool. */
export class Intake {
  readonly layout: RowLayout;
  readonly tally: RunningTotals = new RunningTotals();
  /** The latest reading of a row's time, in the window or its margins. */
  newest: number = Number.NEGATIVE_INFINITY;
  private readonly spool: Spool;
  private readonly shard: number | undefined;
  private readonly currencies: Currencies;
  private readonly bounds: number[];
  private readonly packers: { keys: Packer[]; amount: Packer; columns: Packer[]; dimensions: Packer[] };

  /** `shard` is its place among the intakes of a sharded side. */
  constructor(layout: RowLayout, { layouts, window, currencies }: Matching, spool: Spool, shard?: number) {
    this.layout = layout;
    this.spool = spool;
    this.shard = shard;
    this.currencies = currencies;
    this.bounds = boundReadings(window, layout.time);
    const room = Math.min(LONGEST_LABEL_BYTES, Math.floor((SECTION_WORDS - 1) / layout.dimensions.length) * 4 - 2);
    const cut: KeyRule = (span) => {
      span.end = cutText(span.bytes, span.start + room, span.end);
    };
    const codecs = columnCodecs(columnTypes(layouts), window.timezone);
    this.packers = {
      keys: keyTypes(layouts).map((types, part) =>
        textPacker(keyRule(layout.keys[part] ?? {}, types, window.timezone), LONGEST_KEY_BYTES, refuseKey),
      ),
      amount: layout.amount ? numberPacker(layout.amount, layout.amountScale) : packOne,
      columns: layout.columns.flatMap((own, index) => codecs[index]?.packerFor(own) ?? []),
      dimensions: layout.dimensions.map(() => textPacker(undefined, room, cut)),
    };
  }

  take(batch: RowBatch): void {
    const { layout, packers, shard } = this;
    const { rows } = batch;
    const cells = batch.starts.length / BATCH_ROWS;
    const stride = Math.min(HEADER_WORDS + cells * MOST_AMOUNT_WORDS + (batch.longest >> 2), LONGEST_RECORD_WORDS);
    if (words.length < stride * BATCH_ROWS) words = new Int32Array(stride * BATCH_ROWS);
    readTimes(batch, 0, layout.time, readings);
    this.begin(rows, stride);

    let column = 1;
    for (const pack of packers.keys) {
      pack(batch, column, words, ends);
      checkKeys(batch, column++, stride);
    }
    values.set(ends);
    packers.amount(batch, layout.amount ? column++ : 0, words, ends);
    if (layout.hasCurrency) this.numberCurrencies(batch, column++);
    for (const pack of packers.columns) pack(batch, column++, words, ends);
    labels.set(ends);
    for (const pack of packers.dimensions) pack(batch, column++, words, ends);
    if (shard !== undefined) for (let row = 0; row < rows; row++) words[(ends[row] as number)++] = shard;

    writeHeaders(words, stride, rows);
    this.tally.add(words, values, rows);
    this.spool.add(words, stride, ends, rows);
  }

  /** Of the rows in the window. */
  totals(): RowTotals {
    const { rows, nullAmounts } = this.tally;
    const sums = [...this.tally.totals()];
    const amounts = (figure: keyof Sums): Amount[] =>
      sums.map(([number, sum]) => ({
        currency: this.currencies.codes[number] ?? null,
        amount: toDecimal(sum[figure], TALLY_PLACES),
      }));
    return { rows, nullAmounts, amounts: amounts('net'), grossAmounts: amounts('gross') };
  }

  private begin(rows: number, stride: number): void {
    const [from, to] = this.bounds as [number, number];
    let { newest } = this;
    for (let row = 0; row < rows; row++) {
      const reading = readings[row] as number;
      if (reading > newest) newest = reading;
      flags[row] = reading >= from && reading < to ? IN_WINDOW : 0;
      ends[row] = row * stride + HEADER_WORDS;
    }
    this.newest = newest;
  }

  private numberCurrencies({ bytes, rows, starts, ends: cellEnds }: RowBatch, column: number): void {
    for (let row = 0, cell = column * BATCH_ROWS; row < rows; row++, cell++)
      flags[row] =
        (flags[row] as number) | this.currencies.numberOf(bytes, starts[cell] as number, cellEnds[cell] as number);
  }
}

function checkKeys({ rows, starts }: RowBatch, column: number, stride: number): void {
  for (let row = 0, cell = column * BATCH_ROWS; row < rows; row++, cell++) {
    if ((starts[cell] as number) < 0) flags[row] = (flags[row] as number) | HAS_NULL;
    if ((ends[row] as number) - row * stride - HEADER_WORDS > SECTION_WORDS) refuseKey();
  }
}
