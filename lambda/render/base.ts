// What a total is measured in and against, the same in the page and the workbook. The base is the deviation check's.
import { ratio } from '../model/decimal.ts';
import { amountIn, type Report } from '../model/report.ts';
import type { Total } from '../model/totals.ts';

export function ratioToBooks(amount: string, { currency, books }: Total, { stages }: Report): string | null {
  const gross = stages.business?.grossAmounts;
  return ratio(amount, gross?.length ? amountIn(gross, currency) : books);
}

export function baseName({ stages }: Report): string {
  return stages.business?.grossAmounts?.length ? 'the gross books' : 'the books';
}

export function unitName({ unit, currency }: Total): string {
  return unit === 'rows' ? 'Rows' : (currency ?? 'Amount');
}
