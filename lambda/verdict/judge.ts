// The one rule by which every check rules on a count.
import Big from 'big.js';
import type { Count, Range } from '../model/count.ts';
import { isPoint } from '../model/count.ts';
import type { Judgement, Ruling } from '../model/findings.ts';

type Figure = number | string;

/** The ratios are of the base. A limit that is left out does not apply. */
export interface Tolerance {
  below?: string | null;
  above?: string;
  /** An absolute limit, either way. */
  most?: Figure;
  /** A ratio up to which a count still passes. Without one, only zero does. */
  noise?: number;
}

/** How far a figure lies above zero, or with a sign of -1 below it; 0 when it lies on the other side. */
function extent(figure: Figure, sign: 1 | -1): Figure {
  if (typeof figure === 'number') return Math.max(sign * figure, 0);
  return Big(figure).times(sign).gt(0) ? figure.replace('-', '') : 0;
}

function isOver(size: Figure, base: Figure, ratio: Figure | null | undefined): boolean {
  if (ratio === null || ratio === undefined) return false;
  return size === Infinity || (base !== Infinity && Big(size).gt(Big(base).abs().times(ratio)));
}

/**
 * Fails only when all that is possible lies beyond a limit, and passes only when all that is likely lies within them.
 * Between the two it is undecided, and names the evidence that would settle it.
 */
export function judge(count: Count<Figure>, tolerance: Tolerance, base: Count<Figure> = count): Judgement {
  const { below, above, most, noise } = tolerance;
  const breaks = (high: Figure, low: Figure, bases: Range<Figure>): boolean => {
    const [surplus, shortfall] = [extent(high, 1), extent(low, -1)];
    const isOverMost = isOver(surplus, 1, most) || isOver(below ? shortfall : 0, 1, most);
    return isOverMost || isOver(surplus, bases.high, above) || isOver(shortfall, bases.low, below);
  };
  const ruled = (ruling: Ruling, terms: Count['terms'] = []): Judgement => ({
    ruling,
    reasons: [],
    needs: [...new Set(terms.flatMap(({ settledBy }) => settledBy))],
  });
  const { possible, likely, terms } = count;
  if (breaks(possible.low, possible.high, base.possible)) return ruled('fail', terms);

  const undecided = ruled(
    'undecided',
    terms.filter(({ rows }) => !isPoint(rows)),
  );
  if (breaks(likely.high, likely.low, { low: base.likely.high, high: base.likely.low })) return undecided;
  const nearest = extent(likely.low, 1) || extent(likely.high, -1);
  if (isOver(nearest, base.value, noise ?? 0)) return ruled('warn');
  return noise !== undefined || isPoint(likely) ? ruled('pass') : undecided;
}

const BEST_TO_WORST: Ruling[] = ['pass', 'warn', 'undecided', 'error', 'fail'];

export const isWorse = (one: Ruling, other: Ruling): boolean =>
  BEST_TO_WORST.indexOf(one) > BEST_TO_WORST.indexOf(other);

/** The worst ruling, with what it needs, and the reasons of all. */
export function worstOf(...all: (Partial<Judgement> | false | undefined)[]): Judgement {
  const judgements = all.filter((one) => typeof one === 'object');
  const ruling = judgements.reduce<Ruling>(
    (worst, { ruling = worst }) => (isWorse(ruling, worst) ? ruling : worst),
    'pass',
  );
  const needs = judgements.flatMap((one) => (one.ruling === ruling ? (one.needs ?? []) : []));
  return { ruling, reasons: judgements.flatMap(({ reasons = [] }) => reasons), needs: [...new Set(needs)] };
}
