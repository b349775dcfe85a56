// Exact decimal figures: their arithmetic, and how they are written for a person.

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

export function isZero(amount: string): boolean {
  return !/[1-9]/.test(amount);
}

/** 1234567.500 becomes 1,234,567.50. Nothing is rounded, but zeros past the cents go: 980.580 can read as thousands. */
export function grouped(figure: string | number): string {
  return String(figure)
    .replace(/(\.\d\d\d*?)0+$/, '$1')
    .replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function money(amount: string, currency: string | null): string {
  return currency === null ? grouped(amount) : `${grouped(amount)} ${currency}`;
}

/** Two decimals, or as many as it takes to tell the ratio from zero and to keep it on its side of the threshold. */
function percent(ratio: string, threshold = '0'): string {
  const exact = Big(ratio).times(100);
  const marks = [Big(0), Big(threshold).times(100)];
  for (let places = 2; ; places++) {
    const rounded = exact.round(places);
    if (marks.every((mark) => rounded.abs().cmp(mark) === exact.abs().cmp(mark)))
      return `${grouped(rounded.toFixed())}%`;
  }
}

export function signedPercent(ratio: string, threshold = '0'): string {
  return `${Big(ratio).gt(0) ? '+' : ''}${percent(ratio, threshold)}`;
}

/** A threshold, with every digit that was configured. */
export function limitPercent(threshold: string): string {
  return `${Big(threshold).times(100).toFixed()}%`;
}

export const inTwoDigits = (figure: number): number =>
  figure >= 10 ? Math.round(figure) : Number(figure.toPrecision(2));

const LONGEST_PART = 80;

export function spellKey(key: (string | null)[]): string {
  const parts = key.map((part) => (part === null ? 'NULL' : JSON.stringify(shortened(part, LONGEST_PART))));
  return parts.length === 1 ? parts.join() : `(${parts.join(', ')})`;
}

/** Cuts a text between two characters, and marks the cut. */
export function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).toWellFormed()}…` : text;
}
