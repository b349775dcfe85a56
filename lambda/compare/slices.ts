import type { Slice } from '../model/report.ts';
import { absolute, toDecimal } from './amounts.ts';

export const OTHER_VALUES = '(other)';
const MOST_COUNTED = 50_000;
const MOST_SHOWN = 50;

export class Sum {
  rows = 0;
  net = 0n;
  gross = 0n;

  add(units: bigint): void {
    this.rows++;
    this.net += units;
    this.gross += absolute(units);
  }
}

/** One currency's differences, by the hour or by one dimension. */
export class Slices {
  private readonly sums = new Map<string | null, Sum>();
  private readonly other = new Sum();

  add(value: string | null, units: bigint): void {
    let sum = this.sums.get(value);
    if (!sum && this.sums.size < MOST_COUNTED) {
      sum = new Sum();
      this.sums.set(value, sum);
    }
    (sum ?? this.other).add(units);
  }

  /** The largest first. The smallest are added together, so that the slices still sum to the whole. */
  list(currency: string | null, places: number): Slice[] {
    const sorted = [...this.sums].sort(
      ([a, one], [b, other]) => Number(other.gross - one.gross) || (String(a) < String(b) ? -1 : 1),
    );
    const rest = sorted.slice(MOST_SHOWN).reduce(
      (total, [, { rows, net, gross }]) => ({
        rows: total.rows + rows,
        net: total.net + net,
        gross: total.gross + gross,
      }),
      this.other as Omit<Sum, 'add'>,
    );
    return [...sorted.slice(0, MOST_SHOWN), ...(rest.rows > 0 ? [[OTHER_VALUES, rest] as const] : [])].map(
      ([value, { rows, net, gross }]) => ({
        value,
        currency,
        rows,
        net: toDecimal(net, places),
        gross: toDecimal(gross, places),
      }),
    );
  }
}
