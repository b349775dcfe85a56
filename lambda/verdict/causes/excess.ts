// The books, the raw rows and the aggregate side by side. Two figures cannot tell a wrong formula from repeated writes.
import Big from 'big.js';
import { subtract } from '../../model/decimal.ts';
import { counted, money } from '../../model/figures.ts';
import { amountIn, currenciesOf, type TableEvidence } from '../../model/report.ts';
import type { Facts } from './facts.ts';
import { flowOf } from './flow.ts';

/** In one currency, or in rows where the books have no amount. `raw` is undefined where it has none to compare. */
export interface Figures {
  currency: string | null;
  books: string;
  raw: string | undefined;
  aggregate: string;
  show(figure: string): string;
}

/** How much dearer than the mean a repeated row is taken to be at most. */
const DEAREST_ROW = 10;

export const distance = (a: string, b: string): Big => Big(subtract(a, b)).abs();

/** Those in which the aggregate departs from the books. */
export function departures({ pipeline, stages: { business, raw, aggregate } }: Facts): Figures[] {
  if (!business || !aggregate) return [];
  const inMoney = pipeline.business?.amount !== undefined && pipeline.aggregate?.amount !== undefined;
  const rawCompares = inMoney
    ? pipeline.raw?.amount !== undefined && !pipeline.raw.currency === !pipeline.business?.currency
    : !raw?.finerGrain;
  return (inMoney ? currenciesOf([business, aggregate]) : [null])
    .map((currency): Figures => {
      const of = ({ amounts, rows }: TableEvidence): string => (inMoney ? amountIn(amounts, currency) : String(rows));
      return {
        currency,
        books: of(business),
        raw: raw && rawCompares ? of(raw) : undefined,
        aggregate: of(aggregate),
        show: (figure) => (inMoney ? money(figure, currency) : counted(Number(figure), 'row')),
      };
    })
    .filter(({ books, aggregate: shown }) => !Big(books).eq(shown));
}

export function sharesRows({ pipeline: { raw, aggregate } }: Facts): boolean {
  return raw?.source === aggregate?.source && raw?.table === aggregate?.table && raw?.query === aggregate?.query;
}

/** Repeats that were inserted, and that the raw rows no longer show. */
export function hiddenRepeats(facts: Facts): number {
  const { raw } = facts.stages;
  const { gainedBySink, isTelling, repeats } = flowOf(facts);
  const inserted = isTelling(gainedBySink) && raw?.collapsesRows ? gainedBySink : 0;
  return Math.max(repeats, inserted) - (raw?.repeatedRows ?? 0);
}

/** Whether so many repeats, of unknown amounts, could make up the aggregate's whole difference. */
export function couldAccountFor(repeats: number, { books, aggregate }: Figures, { stages }: Facts): boolean {
  return distance(aggregate, books)
    .times(stages.business?.rows ?? 0)
    .lte(
      Big(books)
        .abs()
        .times(repeats * DEAREST_ROW),
    );
}

/** Whether the raw rows, with what the logs add, are all that was inserted. */
export function seesEveryRepeat({ stages: { raw }, summing }: Facts): boolean {
  if (!raw || raw.doubts.length > 0) return false;
  const { erased } = raw;
  if (!erased) return !raw.collapsesRows && !summing?.raw;
  if (erased.meaning === 'upperBound') return erased.rows === 0;
  return erased.meaning === 'repeats' && erased.notes.length === 0 && !erased.zeroOrRepeatedRows;
}
