import type { ColumnType, NumberFormat, RowLayout, RowSink } from '../../model/cells.ts';
import { windowCondition } from './columns.ts';
import { typeOfColumn } from './comparable.ts';
import { columnOrExpression } from './names.ts';
import { selectRows, subquery } from './rows.ts';
import type { Column, SqlSession } from './session.ts';
import type { PlannedTable, TableRequest } from './table.ts';
import { keyCell, numberCell, type Typed, timeCell } from './typed-cells.ts';

interface RowStreamRequest extends TableRequest {
  /** How far beyond the window rows are read, in milliseconds. */
  margin: number;
  /** The figures that the business has; any other would have nothing to be compared with. */
  withAmount: boolean;
  withCurrency: boolean;
  withColumns: boolean;
}

export interface RowStream {
  layout: RowLayout;
  statement: string;
  sumsRows(): Promise<boolean>;
  read(sink: RowSink): Promise<void>;
}

const UNITS_PER_SECOND = { s: 1, ms: 1e3, us: 1e6 } as const;

/** The one statement that reads the rows behind a stage's totals, and those in the margins. */
export function planRowStream(
  session: SqlSession,
  request: RowStreamRequest,
  { plan, columns }: PlannedTable,
): RowStream {
  const { dialect } = session;
  const { stage, window, margin, withAmount, withCurrency, withColumns } = request;
  const zone = window.timezone;
  const sql = (text: string): string => columnOrExpression(text, dialect);

  // No row in a window is without its time.
  const [timed, time] = stage.timeUnit
    ? [dialect.streamed('tieout_at'), { unitsPerSecond: UNITS_PER_SECOND[stage.timeUnit] }]
    : timeCell(session, zone, 'tieout_at', { ...columns.time, nullable: false });
  const keys = columns.keys.map((column, index) => keyCell(session, zone, `tieout_key_${index}`, column));
  // Widening an exact number to be summed only makes it slower to print.
  const exact = columns.amount?.kind === 'exact' ? columns.amount : undefined;
  const amount: Typed<NumberFormat> = exact
    ? numberCell(session, 'tieout_amount', exact)
    : [dialect.streamed('tieout_amount'), {}];
  const names = (withColumns && stage.columns) || [];
  const compared = names.map((name, index): Typed<ColumnType> => {
    const [alias, column] = [`tieout_column_${index}`, columns.compared[index] as Column];
    const typed = typeOfColumn(name, column);
    const [cell, type] =
      typed.family === 'number' ? numberCell(session, alias, column) : keyCell(session, zone, alias, column);
    return [cell, { ...type, ...typed, isFloat: column.kind === 'float' }];
  });
  const dimensions = stage.breakdownBy ?? [];
  const cells = [
    timed,
    ...[...keys, ...(withAmount ? [amount] : [])].map(([cell]) => cell),
    ...(withCurrency ? [dialect.streamed('tieout_currency')] : []),
    ...compared.map(([cell]) => cell),
    ...dimensions.map((_, index) => dialect.streamed(`tieout_dimension_${index}`)),
  ];
  const rows = selectRows({
    ...plan,
    inWindow: windowCondition(stage, columns.time, window, dialect, margin),
    ...(exact && { amount: sql(exact.written) }),
    more: Object.fromEntries(names.map((name, index) => [`tieout_column_${index}`, sql(name)])),
    dimensions: dimensions.map(sql),
    // Without versions every row is read, so there is nothing to tell apart.
    marksRepeats: plan.marksRepeats && plan.version !== undefined,
  });
  const statement = `SELECT ${cells.map((cell) => cell.sql).join(', ')}\nFROM ${subquery(rows)} AS tieout_rows`;
  return {
    layout: {
      time,
      keys: keys.map(([, type]) => type),
      amount: withAmount ? amount[1] : undefined,
      amountScale: plan.amountScale,
      hasCurrency: withCurrency,
      columns: compared.map(([, type]) => type),
      dimensions,
    },
    statement,
    sumsRows: async () => (await session.sumsRows?.(stage)) ?? false,
    read: (sink) => session.stream(statement, cells, sink),
  };
}
