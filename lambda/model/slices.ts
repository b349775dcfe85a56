// Sets two sides' slices beside each other, and keeps what a verdict and a report need of those that differ.
import Big from 'big.js';
import type { SliceEvidence } from './evidence.ts';
import { add, subtract } from './figures.ts';
import { groupBy } from './lists.ts';
import type { SliceTotal } from './report.ts';

/** Of one dimension. */
export const MOST_SLICES_LISTED = 200;

type ComparedSlices = Pick<SliceEvidence, 'slices' | 'differing' | 'listed' | 'gross'>;

export const baseOf = ({ base, business }: { base?: string; business: string }): string => base ?? business;

/** Both sides with the same decimals, so that a side without rows reads 0.00. */
export function sideBySide(
  books: string,
  dashboard: string,
): Pick<SliceTotal, 'business' | 'aggregate' | 'difference'> {
  const difference = subtract(dashboard, books);
  const business = subtract(dashboard, difference);
  return { business, aggregate: add(business, difference), difference };
}

/** By ratio, without dividing: on a base of zero, any difference is the furthest. */
export function furthestOff(slices: SliceTotal[]): SliceTotal | undefined {
  const weight = (one: SliceTotal, other: SliceTotal): Big => Big(one.difference).times(baseOf(other)).abs();
  return slices.reduce((worst, one) => (worst && weight(worst, one).gte(weight(one, worst)) ? worst : one), slices[0]);
}

/** Currencies cannot be ranked by amount, so each has its turn. Floats only order them. */
function largestFirst(slices: SliceTotal[]): SliceTotal[] {
  const size = ({ difference }: SliceTotal): number => Math.abs(Number(difference));
  const byText = (a: string | null, b: string | null): number => Number(`${a}` > `${b}`) - Number(`${a}` < `${b}`);
  return [...groupBy(slices, ({ currency }) => currency).values()]
    .flatMap((own) =>
      own
        .sort((a, b) => size(b) - size(a) || byText(a.value, b.value))
        .slice(0, MOST_SLICES_LISTED)
        .map((slice, rank) => ({ slice, rank })),
    )
    .sort((a, b) => a.rank - b.rank || byText(a.slice.currency, b.slice.currency))
    .map(({ slice }) => slice);
}

/** The largest, and the one that is furthest off by ratio. Those that it drops could be neither among more. */
function worthKeeping(slices: SliceTotal[]): SliceTotal[] {
  const listed = largestFirst(slices).slice(0, MOST_SLICES_LISTED);
  const furthest = furthestOff([...listed, ...slices]);
  return furthest && !listed.includes(furthest) ? [...listed, furthest] : listed;
}

/** A slice that one side lacks is zero there, as when a Summing table has dropped it. */
export function compareSlices(
  dimension: string,
  all: Iterable<Omit<SliceTotal, 'dimension' | 'difference'>>,
): ComparedSlices {
  let kept: SliceTotal[] = [];
  const gross = new Map<string | null, string>();
  let [slices, differing] = [0, 0];
  for (const { value, currency, business, aggregate, base } of all) {
    slices++;
    if (Big(business).eq(aggregate)) continue;
    const figures = sideBySide(business, aggregate);
    kept.push({ dimension, value, currency, ...figures, ...(base && { base }) });
    if (++differing % (10 * MOST_SLICES_LISTED) === 0) kept = worthKeeping(kept);
    gross.set(currency, add(gross.get(currency) ?? '0', figures.difference.replace('-', '')));
  }
  const listed = worthKeeping(kept);
  if (listed.length > MOST_SLICES_LISTED) listed.splice(-2, 1);
  return {
    slices,
    differing,
    listed,
    gross: [...gross].map(([currency, amount]) => ({ currency, amount })),
  };
}
