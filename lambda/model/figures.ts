import Big from 'big.js';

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
export function percent(ratio: string, threshold = '0'): string {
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
  const cut = (part: string): string =>
    part.length > LONGEST_PART ? `${part.slice(0, LONGEST_PART).toWellFormed()}…` : part;
  const parts = key.map((part) => (part === null ? 'NULL' : JSON.stringify(cut(part))));
  return parts.length === 1 ? parts.join() : `(${parts.join(', ')})`;
}
