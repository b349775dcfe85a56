import { absolute, currencyOf, digitsOf, powerOf, readAmount } from './amounts.ts';
import { DIGITS_PER_WORD, IN_WINDOW, IS_NEGATIVE, IS_NULL, VALUES } from './format.ts';

/** Powers of ten from -20 to 11, for each sign. */
const LEAST_POWER = -20;
const POWERS = 32;
/** So many numbers of nine digits add up to less than 2^53, below which whole numbers are exact. */
const ROWS_BETWEEN_FOLDS = 8_000_000;
/** More than any amount has. */
export const TALLY_PLACES = 120;

/** In units of `TALLY_PLACES` decimal places. */
export interface Sums {
  net: bigint;
  gross: bigint;
}

/** Adds up the packed rows that lie in the window. A bigint for each row would cost more than packing it. */
export class RunningTotals {
  nullAmounts = 0;
  private readonly sums = new Map<number, Sums>();
  /** By currency, sign and power. */
  private small = new Float64Array(2 * POWERS);
  private sinceFold = 0;

  /** `words` are the kernel's, once it has spooled a batch. */
  add(words: Int32Array, rows: number): void {
    let { small } = this;
    for (let row = 0; row < rows; row++) {
      const at = (words[VALUES / 4 + row] as number) >> 2;
      const head = words[at] as number;
      if ((head & IN_WINDOW) === 0) continue;
      const place = (powerOf(head) - LEAST_POWER) >>> 0;
      const isSmall = digitsOf(head) === DIGITS_PER_WORD && place < POWERS && words[at + 1] !== 0;
      if (!isSmall) {
        this.addExactly(words, at);
        continue;
      }
      const slot = currencyOf(head) * 2 * POWERS + (head & IS_NEGATIVE ? POWERS : 0) + place;
      if (slot >= small.length) small = this.fold(2 * slot);
      small[slot] = (small[slot] as number) + (words[at + 1] as number);
    }
    this.sinceFold += rows;
    if (this.sinceFold > ROWS_BETWEEN_FOLDS) this.fold(small.length);
  }

  /** By the currency's number. */
  totals(): Map<number, Sums> {
    this.fold(this.small.length);
    return this.sums;
  }

  private addExactly(words: Int32Array, at: number): void {
    const head = words[at] as number;
    if (head & IS_NULL) this.nullAmounts++;
    const isNothing = head & IS_NULL || words[at + 1] === 0;
    if (isNothing && this.sums.has(currencyOf(head))) return;
    this.enter(currencyOf(head), readAmount({ view: new DataView(words.buffer), at: at * 4 }, TALLY_PLACES) ?? 0n);
  }

  private enter(currency: number, units: bigint): void {
    const { net = 0n, gross = 0n } = this.sums.get(currency) ?? {};
    this.sums.set(currency, { net: net + units, gross: gross + absolute(units) });
  }

  private fold(length: number): Float64Array<ArrayBuffer> {
    for (const [slot, sum] of this.small.entries()) {
      if (sum === 0) continue;
      const units = BigInt(sum) * 10n ** BigInt((slot % POWERS) + LEAST_POWER + TALLY_PLACES);
      this.enter(Math.floor(slot / (2 * POWERS)), slot & POWERS ? -units : units);
    }
    this.sinceFold = 0;
    this.small = new Float64Array(length);
    return this.small;
  }
}
