import Big from 'big.js';
import { currencyCode, type RowTotals } from '../../model/cells.ts';
import { add, decimalPlaces } from '../../model/figures.ts';
import { sumOf } from '../../model/lists.ts';
import type { Amount, TableTotals } from '../../model/report.ts';
import type { AmountColumn, StageColumns } from './columns.ts';
import { columnOrExpression } from './names.ts';
import { counts, type RowsPlan, selectRows, subquery } from './rows.ts';
import type { Row } from './session.ts';

export interface TotalsPlan extends RowsPlan {
  amountColumn?: AmountColumn;
  amountScale: number;
  measures: StageColumns['measures'];
  sumsGross: boolean;
  /** Adds `distinct_keys`, which only ClickHouse can count. Keys that hold a NULL are left out. */
  countsKeys?: boolean;
}

type Totals = Omit<TableTotals, 'statements'>;

/** A pass of its own, since a key may repeat across the currencies by which the totals are grouped. */
function countKeys(plan: TotalsPlan): string {
  return subquery(`SELECT uniqExact(${plan.keys.join(', ')}) FROM ${plan.from}\nWHERE ${counts(plan)}`);
}

/** What is selected of each row, and what of all of them, to sum one column. Every name ends in `suffix`. */
function sumOfColumn(plan: TotalsPlan, column: AmountColumn, suffix: string): { more: object; figures: object } {
  const { dialect } = plan;
  const [value, written] = [`tieout_amount${suffix}`, columnOrExpression(column.written, dialect)];
  const unsummable = column.kind === 'float' && dialect.unsummable?.(written);
  return {
    more: {
      ...(suffix && { [value]: dialect.summable(written, column) }),
      ...(unsummable && { [`tieout_unsummable${suffix}`]: unsummable }),
    },
    figures: {
      [`total${suffix}`]: `SUM(${value})`,
      [`unsummable${suffix}`]: unsummable && `MAX(tieout_unsummable${suffix})`,
      [`rows_with_amount${suffix}`]: column.nullable && `COUNT(${value})`,
      [`gross_total${suffix}`]: plan.sumsGross && `SUM(ABS(${value}))`,
    },
  };
}

/** One statement, so that all of a stage's figures come from one snapshot. */
export function selectTotals(plan: TotalsPlan): string {
  const { amountColumn, marksRepeats, currency, dialect } = plan;
  const sums = [
    ...(amountColumn ? [sumOfColumn(plan, amountColumn, '')] : []),
    ...plan.measures.map((column, index) => sumOfColumn(plan, column, `_${index}`)),
  ];
  const more = Object.assign({}, ...sums.map((sum) => sum.more));
  const figures = Object.entries({
    currency: currency && 'tieout_currency',
    row_count: 'COUNT(*)',
    ...(Object.assign({}, ...sums.map((sum) => sum.figures)) as object),
    repeated_rows: marksRepeats && 'SUM(tieout_repeat)',
    repeated_total: marksRepeats && amountColumn && 'SUM(CASE WHEN tieout_repeat = 1 THEN ABS(tieout_amount) END)',
    conflicting_keys: plan.fingerprint && 'SUM(CASE WHEN tieout_repeat = 0 THEN tieout_conflict END)',
    distinct_keys: plan.countsKeys && countKeys(plan),
    keyless_rows: marksRepeats && 'SUM(tieout_keyless)',
  }).flatMap(([name, sql]) => (sql ? [`${dialect.asText(sql)} AS ${name}`] : []));
  // By itself, a collation may take "zl" and "žl" for one currency.
  const groups = new Set(['tieout_currency', dialect.identity('tieout_currency', { kind: 'other' })]);
  const grouping = currency ? `\nGROUP BY ${[...groups].join(', ')}` : '';
  return `SELECT ${figures.join(', ')}\nFROM ${subquery(selectRows({ ...plan, more }))} AS tieout_rows${grouping}`;
}

const NOT_FINITE: Record<string, string> = { nan: 'NaN', '-nan': 'NaN', inf: 'Infinity', '-inf': '-Infinity' };

function notMoney(value: string, { written, setting }: AmountColumn): Error {
  const advice = 'mend the rows that hold it, or leave them out with where';
  return new Error(`${setting} (${written}) holds ${NOT_FINITE[value] ?? value}, which cannot be added up; ${advice}`);
}

export function exactAmount(text: string, column: AmountColumn, amountScale: number): string {
  if (!/^-?\d+(\.\d+)?$/.test(text)) throw notMoney(text, column);
  // ClickHouse drops the trailing zeros of a decimal; those of a rounded float mean nothing.
  const places =
    column.kind === 'float' ? decimalPlaces(Big(text).toFixed()) : Math.max(decimalPlaces(text), column.scale);
  return Big(text)
    .times(`1e-${amountScale}`)
    .toFixed(places + amountScale);
}

function amountsOf(
  rows: Row[],
  figure: string,
  column: AmountColumn | undefined,
  scale: number,
  suffix = '',
): Amount[] {
  if (!column) return [];
  const sums = new Map<string | null, string>();
  for (const row of rows) {
    const unsummable = row[`unsummable${suffix}`];
    if (unsummable) throw notMoney(unsummable, column);
    const currency = currencyCode(row.currency);
    sums.set(currency, add(sums.get(currency) ?? '0', exactAmount(row[figure + suffix] ?? '0', column, scale)));
  }
  return [...sums.keys()].sort().map((currency) => ({ currency, amount: sums.get(currency) ?? '0' }));
}

export function readTotals(rows: Row[], plan: TotalsPlan): Totals {
  const count = (figure: string): number => sumOf(rows, (row) => Number(row[figure] ?? 0));
  const amounts = (figure: string): Amount[] => amountsOf(rows, figure, plan.amountColumn, plan.amountScale);
  const measures = plan.measures.map((column, index) => ({
    name: column.name,
    amounts: amountsOf(rows, 'total', column, 0, `_${index}`),
    nulls: column.nullable ? count('row_count') - count(`rows_with_amount_${index}`) : 0,
    ...(plan.sumsGross && { grossAmounts: amountsOf(rows, 'gross_total', column, 0, `_${index}`) }),
  }));
  return {
    rows: count('row_count'),
    amounts: amounts('total'),
    nullAmounts: plan.amountColumn?.nullable ? count('row_count') - count('rows_with_amount') : 0,
    ...(plan.sumsGross && { grossAmounts: amounts('gross_total') }),
    ...(measures.length > 0 && { measures }),
    ...(plan.fingerprint && { conflictingKeys: count('conflicting_keys') }),
    ...(plan.marksRepeats && {
      repeatedRows: count('repeated_rows'),
      repeatedAmounts: amounts('repeated_total'),
      nullKeys: count('keyless_rows'),
    }),
  };
}

/** The figures that `selectTotals` would give, written as it would write them. */
export function totalsOfRows({ rows, nullAmounts, amounts, grossAmounts }: RowTotals, plan: TotalsPlan): Totals {
  const { amountColumn: column, amountScale, currency, sumsGross } = plan;
  const written = (sums: Amount[]): Amount[] => {
    const none = sums.length === 0 && !currency ? [{ currency: null, amount: '0' }] : [];
    const asRow = ({ currency, amount }: Amount): Row => ({
      currency,
      total: Big(amount).times(`1e${amountScale}`).toFixed(),
    });
    return amountsOf([...sums, ...none].map(asRow), 'total', column, amountScale);
  };
  return {
    rows,
    amounts: written(amounts),
    nullAmounts,
    ...(sumsGross && { grossAmounts: written(grossAmounts) }),
    summedFromRows: true,
  };
}
