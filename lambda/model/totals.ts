import { subtract } from './decimal.ts';
import { amountIn, currenciesOf, type Report, type TableTotals } from './report.ts';

/** The books against the dashboard, in one currency, or in rows where the pipeline has no `amount`. */
export interface Total {
  unit: 'money' | 'rows';
  currency: string | null;
  books: string;
  dashboard: string;
  net: string;
  /** Null unless every key was compared. */
  gross: string | null;
}

/** A report, or its evidence. */
interface Sides extends Pick<Report, 'bridge' | 'comparison'> {
  stages: { business?: TableTotals; aggregate?: TableTotals };
}

/** Undefined unless both sides were read. */
export function totalsOf({ stages: { business, aggregate }, bridge, comparison }: Sides): Total[] | undefined {
  if (!business || !aggregate) return undefined;
  const total = (unit: Total['unit'], currency: string | null, books: string, dashboard: string): Total => {
    const gross = comparison?.unfinished ? undefined : bridge.find((entry) => entry.currency === currency)?.gross;
    return { unit, currency, books, dashboard, net: subtract(dashboard, books), gross: gross ?? null };
  };
  const currencies = currenciesOf([business, aggregate]);
  if (currencies.length === 0) return [total('rows', null, String(business.rows), String(aggregate.rows))];
  return currencies.map((currency) =>
    total('money', currency, amountIn(business.amounts, currency), amountIn(aggregate.amounts, currency)),
  );
}

export function isZero(amount: string): boolean {
  return !/[1-9]/.test(amount);
}
