// The books, the raw rows and the aggregate side by side. Two figures cannot tell a wrong formula from repeated writes.
import Big from 'big.js';
import { isZero } from '../../model/figures.ts';
import type { Deviation } from '../../model/flow.ts';
import type { Facts } from './facts.ts';

/** How much dearer than the mean a repeated row is taken to be at most. */
export const DEAREST_ROW = 10;

/** The totals in which the aggregate departs from the books. */
export const departures = ({ flow }: Facts): Deviation[] => flow.deviations.filter(({ total }) => !isZero(total.net));

/** The repeats that were inserted, whether or not the raw rows' logs show them. */
export function insertedRepeats({ gainedBySink, isTelling, repeats, stages }: Facts): number {
  return Math.max(repeats, isTelling(gainedBySink) && stages.raw?.collapsesRows ? gainedBySink : 0);
}

/** Whether so many repeats, of unknown amounts, could make up the aggregate's whole difference. */
export function couldAccountFor(repeats: number, { total }: Deviation, { stages }: Facts): boolean {
  const [gap, books] = [Big(total.net).abs(), Big(total.books).abs()];
  return gap.times(stages.business?.rows ?? 0).lte(books.times(repeats * DEAREST_ROW));
}
