// One table's totals for each value of a dimension. They are of the very rows that its grand totals are of.
import { BATCH_ROWS, currencyCode, type KeyType, type RowBatch } from '../../model/cells.ts';
import { LIMITS } from '../../model/limits.ts';
import { those } from '../../model/lists.ts';
import { columnOrExpression, stageRows } from './names.ts';
import { selectRows, subquery } from './rows.ts';
import type { Column, SqlSession } from './session.ts';
import { planTable, type TableRequest } from './table.ts';
import { exactAmount } from './totals.ts';
import { keyCell, type Typed } from './typed-cells.ts';

export interface SliceSum {
  /** The value's bytes, each as one character. What they spell depends on the other side's type too. */
  bytes: string | null;
  currency: string | null;
  total: string;
  gross: string | undefined;
}

export interface TableSlices {
  type: KeyType;
  /** Undefined beyond the limit. */
  sums: SliceSum[] | undefined;
  statements: string[];
}

interface SliceRequest extends TableRequest {
  dimension: string;
  /** Whether to count the values first. Counting stops at the limit, while totalling holds them all in memory. */
  countsFirst: boolean;
}

const VALUE = 'tieout_slice';

/** A value is read as a key is, so that the same rules find it equal in another type. */
function asKey(session: SqlSession, column: Column, zone: string): Typed<KeyType> {
  const { dialect } = session;
  if (column.kind === 'float') return [dialect.streamed(dialect.summable(VALUE, column)), { isNumber: true }];
  return keyCell(session, zone, VALUE, column);
}

function textAt(
  { bytes, starts, ends }: RowBatch,
  row: number,
  column: number,
  encoding?: BufferEncoding,
): string | null {
  const cell = column * BATCH_ROWS + row;
  return (starts[cell] as number) < 0 ? null : bytes.toString(encoding, starts[cell], ends[cell]);
}

export async function readSlices(session: SqlSession, request: SliceRequest): Promise<TableSlices> {
  const { dialect } = session;
  const { stage, window, dimension, countsFirst } = request;
  const { plan } = await planTable(session, request);
  const { amountColumn, amountScale } = plan;
  const written = columnOrExpression(dimension, dialect);
  const [column] = await session.describe(`SELECT ${written} AS ${VALUE} FROM ${stageRows(stage, dialect)}`);
  if (!column) throw new Error(`the server did not describe ${dimension}`);
  const [value, type] = asKey(session, column, window.timezone);

  // Rows are counted over all currencies, as in the grand total.
  const currency = amountColumn && plan.currency ? dialect.streamed('tieout_currency') : undefined;
  const rows = `FROM ${subquery(selectRows({ ...plan, more: { [VALUE]: written } }))} AS tieout_rows`;
  const limit = `LIMIT ${LIMITS.slices + 1}`;
  if (countsFirst) {
    const values = `SELECT DISTINCT ${those(VALUE, currency?.sql).join(', ')}\n${rows}\n${limit}`;
    const statement = `SELECT ${dialect.asText('COUNT(*)')} AS slices FROM ${subquery(values)} AS tieout_values`;
    const [counted] = await session.query(statement);
    if (Number(counted?.slices) > LIMITS.slices) return { type, sums: undefined, statements: [statement] };
  }

  const sumsGross = plan.sumsGross && amountColumn !== undefined;
  const figures = those(amountColumn ? 'SUM(tieout_amount)' : 'COUNT(*)', sumsGross && 'SUM(ABS(tieout_amount))');
  const selected = those(value, ...figures.map((figure) => dialect.streamed(figure)), currency);
  // By itself, a collation would take "shop" and "SHOP " for one value.
  const exactCurrency = currency && dialect.identity('tieout_currency', { kind: 'other' });
  const groups = new Set(those(value.sql, dialect.identity(VALUE, column), currency?.sql, exactCurrency));
  const statement = `SELECT ${selected.map(({ sql }) => sql).join(', ')}\n${rows}\nGROUP BY ${[...groups].join(', ')}\n${limit}`;

  const figure = (text: string | null): string =>
    amountColumn ? exactAmount(text ?? '0', amountColumn, amountScale) : (text ?? '0');
  const sums: SliceSum[] = [];
  await session.stream(statement, selected, (batch) => {
    for (let row = 0; row < batch.rows; row++) {
      sums.push({
        bytes: textAt(batch, row, 0, 'latin1'),
        currency: currency ? currencyCode(textAt(batch, row, selected.length - 1)) : null,
        total: figure(textAt(batch, row, 1)),
        gross: sumsGross ? figure(textAt(batch, row, 2)) : undefined,
      });
    }
  });
  return { type, sums: sums.length > LIMITS.slices ? undefined : sums, statements: [...session.setUp, statement] };
}
