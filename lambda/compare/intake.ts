import { type KeyRule, keyRule } from '../keys/rules.ts';
import { BATCH_ROWS, columnTypes, keyTypes, type RowBatch, type RowLayout, type RowTotals } from '../model/cells.ts';
import { boundReadings } from '../model/clock.ts';
import type { Amount } from '../model/report.ts';
import type { Window } from '../model/window.ts';
import { toDecimal } from './amounts.ts';
import { columnCodecs } from './columns.ts';
import type { Currencies } from './currencies.ts';
import {
  ENDS,
  FLAGS,
  HEADER_WORDS,
  LABELS,
  LONGEST_RECORD_WORDS,
  MOST_AMOUNT_WORDS,
  NEEDS_LOOK,
  READINGS,
  SECTION_WORDS,
  VALUES,
  WORK,
} from './format.ts';
import type { Kernel } from './kernel.ts';
import { type LoadedBatch, numberPacker, type Packer, readTimes, textPacker } from './packers.ts';
import { cutText } from './record.ts';
import type { Spool } from './spool.ts';
import { RunningTotals, type Sums, TALLY_PLACES } from './tally.ts';

const LONGEST_KEY_BYTES = 4000;
const LONGEST_LABEL_BYTES = 250;
/** The kernel reads and writes a little beyond what it copies, and a rule may lengthen a value by less than this. */
const SLACK_BYTES = 64;

const refuseKey = (): never => {
  throw new Error(`a key is longer than ${LONGEST_KEY_BYTES} bytes`);
};

const packOne: Packer = ({ kernel, batch }) => kernel.run.packOnes(batch.rows);

/** What all the rows of a comparison have in common. */
export interface Matching {
  /** The business's, and the warehouse's; of several shards, that of the first to be described. */
  layouts: [RowLayout, RowLayout];
  window: Window;
  currencies: Currencies;
  kernel: Kernel;
}

/** Takes one table's rows as they arrive, and packs them into its side's spool. */
export class Intake {
  readonly layout: RowLayout;
  rowsInWindow = 0;
  /** The most decimal places that an amount needed, in the margins too. */
  places = 0;
  /** The latest reading of a row's time, in the window or its margins. */
  newest: number = Number.NEGATIVE_INFINITY;
  private readonly kernel: Kernel;
  private readonly tally: RunningTotals | undefined;
  private readonly spool: Spool;
  private readonly shard: number | undefined;
  private readonly currencies: Currencies;
  private readonly bounds: number[];
  private readonly packers: { keys: Packer[]; amount: Packer; columns: Packer[]; dimensions: Packer[] };

  /** `shard` is its place among the intakes of a sharded side. With `addsUp`, it has `totals`. */
  constructor(
    layout: RowLayout,
    matching: Matching,
    spool: Spool,
    { shard, addsUp }: { shard?: number; addsUp?: boolean } = {},
  ) {
    const { layouts, window, currencies, kernel } = matching;
    this.kernel = kernel;
    this.tally = addsUp ? new RunningTotals() : undefined;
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
        textPacker(keyRule(layout.keys[part] ?? {}, types, window.timezone), LONGEST_KEY_BYTES, refuseKey, NEEDS_LOOK),
      ),
      amount: layout.amount ? numberPacker(layout.amount, layout.amountScale, 'an amount') : packOne,
      columns: layout.columns.flatMap((own, index) => codecs[index]?.packerFor(own) ?? []),
      dimensions: layout.dimensions.map(() => textPacker(undefined, room, cut)),
    };
  }

  take(batch: RowBatch): void {
    const { layout, packers, kernel, shard } = this;
    const { rows, longest, from, to } = batch;
    const cells = batch.starts.length / BATCH_ROWS;
    const stride =
      4 * Math.min(HEADER_WORDS + cells * MOST_AMOUNT_WORDS + (longest >> 2), LONGEST_RECORD_WORDS) + SLACK_BYTES;
    // The work area holds the records, then the batch's bytes, and then room for one column as a rule rewrites it.
    const input = WORK + rows * stride;
    kernel.reserve(rows * (stride + SLACK_BYTES) + 2 * (to - from));
    batch.bytes.copy(kernel.bytes, input, from, to);
    const loaded: LoadedBatch = { kernel, batch, base: input - from, spare: input + to - from };

    readTimes(loaded, 0, layout.time, READINGS);
    const [start, end] = this.bounds as [number, number];
    this.newest = Math.max(this.newest, kernel.run.beginRecords(rows, WORK, stride, start, end));
    let column = 1;
    for (const pack of packers.keys) {
      pack(loaded, column++);
      if (longest + packers.keys.length * SLACK_BYTES > LONGEST_KEY_BYTES) this.checkKeys(rows, stride);
    }
    kernel.bytes.copyWithin(VALUES, ENDS, ENDS + rows * 4);
    packers.amount(loaded, layout.amount ? column++ : 0);
    if (layout.hasCurrency) this.numberCurrencies(batch, column++);
    for (const pack of packers.columns) pack(loaded, column++);
    kernel.bytes.copyWithin(LABELS, ENDS, ENDS + rows * 4);
    for (const pack of packers.dimensions) pack(loaded, column++);
    if (shard !== undefined) kernel.run.packWord(rows, shard);

    this.rowsInWindow += this.spool.add(rows, WORK, stride);
    this.places = Math.max(this.places, kernel.run.mostPlaces(rows));
    this.tally?.add(kernel.words, rows);
  }

  /** Of the rows in the window. */
  totals(): RowTotals | undefined {
    if (!this.tally) return undefined;
    const [rows, { nullAmounts }, sums] = [this.rowsInWindow, this.tally, [...this.tally.totals()]];
    const amounts = (figure: keyof Sums): Amount[] =>
      sums.map(([number, sum]) => ({
        currency: this.currencies.codes[number] ?? null,
        amount: toDecimal(sum[figure], TALLY_PLACES),
      }));
    return { rows, nullAmounts, amounts: amounts('net'), grossAmounts: amounts('gross') };
  }

  private checkKeys(rows: number, stride: number): void {
    const ends = this.kernel.words.subarray(ENDS / 4, ENDS / 4 + rows);
    if (ends.some((end, row) => (end - WORK - row * stride) / 4 > HEADER_WORDS + SECTION_WORDS)) refuseKey();
  }

  private numberCurrencies({ bytes, rows, starts, ends }: RowBatch, column: number): void {
    const { words } = this.kernel;
    for (let at = FLAGS / 4, cell = column * BATCH_ROWS; at < FLAGS / 4 + rows; at++, cell++)
      words[at] = (words[at] as number) | this.currencies.numberOf(bytes, starts[cell] as number, ends[cell] as number);
  }
}
