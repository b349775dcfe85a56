// The one way in which a verdict says how sure a figure is.
import type { Need } from './needs.ts';
import type { Reason } from './reasons.ts';

/** Both ends are inside. An end that nothing bounds is infinite. */
export interface Range<Figure = number> {
  low: Figure;
  high: Figure;
}

interface Term {
  reason: Reason;
  rows: Range;
  /** The evidence that would narrow it, cheapest first. */
  settledBy: Need[];
}

/** Of rows, or of money as decimal text. */
export interface Count<Figure = number> {
  /** The best figure. */
  value: Figure;
  /** Where it lies unless something unusual happened. */
  likely: Range<Figure>;
  /** Where it must lie. */
  possible: Range<Figure>;
  /** What it is made of, and why it is not exact. */
  terms: Term[];
}

/** A count, and the one against which it makes a ratio. */
export interface Share<Figure = number> {
  count: Count<Figure>;
  base: Count<Figure>;
}

export const between = <Figure>(low: Figure, high: Figure): Range<Figure> => ({ low, high });

export const isPoint = ({ low, high }: Range<unknown>): boolean => low === high;

export function exactly<Figure>(value: Figure): Count<Figure> {
  return { value, likely: between(value, value), possible: between(value, value), terms: [] };
}

/** A count of one term. Unless it is told otherwise, all that is possible is likely. */
export function term(reason: Reason, ranges: Partial<Count>, ...settledBy: Need[]): Count {
  const { value = 0, possible = between(value, value), likely = possible } = ranges;
  return { value, likely, possible, terms: [{ reason, rows: possible, settledBy }] };
}

export const upTo = (rows: number): Pick<Count, 'possible'> => ({ possible: between(0, rows) });

export function sum(...parts: (Count | false | undefined)[]): Count {
  const counts = parts.filter((part) => typeof part === 'object');
  const total = (figure: (count: Count) => number): number => counts.reduce((all, count) => all + figure(count), 0);
  const range = (which: 'likely' | 'possible'): Range => ({
    low: total((count) => count[which].low),
    high: total((count) => count[which].high),
  });
  const terms = counts.flatMap((count) => count.terms);
  return { value: total(({ value }) => value), likely: range('likely'), possible: range('possible'), terms };
}

export function less(count: Count, { value, likely, possible, terms }: Count): Count {
  const negated = ({ low, high }: Range): Range => between(-high, -low);
  return sum(count, {
    value: -value,
    likely: negated(likely),
    possible: negated(possible),
    terms: terms.map((taken) => ({ ...taken, rows: negated(taken.rows) })),
  });
}

/** Kafka dates a row by its message and part_log by its insert, so this share of the rows may cross a window's edges. */
export const EDGE_NOISE = 0.001;

export function beyondNoise(gap: number, rows: number): boolean {
  return Math.abs(gap) * (1 / EDGE_NOISE) > rows;
}
