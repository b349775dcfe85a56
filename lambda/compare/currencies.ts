import { currencyCode } from '../model/cells.ts';

// Each has its own lines in a report, so more than this is a column that holds something else.
const MOST_CURRENCIES = 2000;

/** Numbers the currencies of both sides. Zero is no currency. */
export class Currencies {
  readonly codes: (string | null)[] = [null];
  private readonly numbers = new Map<number | string, number>();

  numberOf(bytes: Buffer, start: number, end: number): number {
    if (start < 0) return 0;
    // Three letters are looked up without making a string of them.
    const spelling =
      end - start === 3
        ? ((bytes[start] as number) << 16) | ((bytes[start + 1] as number) << 8) | (bytes[start + 2] as number)
        : bytes.toString('latin1', start, end);
    const known = this.numbers.get(spelling);
    if (known !== undefined) return known;

    if (this.numbers.size === MOST_CURRENCIES) throw new Error(`currency has more than ${MOST_CURRENCIES} values`);
    const code = currencyCode(bytes.toString('utf8', start, end));
    if (!this.codes.includes(code)) this.codes.push(code);
    this.numbers.set(spelling, this.codes.indexOf(code));
    return this.codes.indexOf(code);
  }
}
