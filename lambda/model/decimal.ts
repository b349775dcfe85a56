import Big from 'big.js';

const RATIO_PLACES = 12;

// Rounding away from zero keeps a breach from printing as its threshold, and a difference from printing as 0.
const Ratio = Big();
Ratio.DP = RATIO_PLACES;
Ratio.RM = Big.roundUp;

export function decimalPlaces(text: string): number {
  return text.split('.')[1]?.length ?? 0;
}

/** Keeps trailing zeros: 1.50 + 1.50 is 3.00. */
export function add(a: string, b: string): string {
  return Big(a)
    .plus(b)
    .toFixed(Math.max(decimalPlaces(a), decimalPlaces(b)));
}

export function subtract(a: string, b: string): string {
  return add(a, b.startsWith('-') ? b.slice(1) : `-${b}`);
}

/** difference / |base|, or null on a base of zero. For display; verdicts use `exceeds`. */
export function ratio(difference: Big.BigSource, base: Big.BigSource): string | null {
  return Big(base).eq(0) ? null : Ratio(difference).div(Big(base).abs()).toFixed();
}

/** Whether difference / |base| is above the limit, decided without dividing. */
export function exceeds(difference: Big.BigSource, base: Big.BigSource, limit: string): boolean {
  return Big(difference).gt(Big(base).abs().times(limit));
}
