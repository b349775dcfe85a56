import type { KeyType, RowLayout, RowSink, TimeFormat } from '../../model/cells.ts';
import { windowCondition } from './columns.ts';
import { columnOrExpression } from './names.ts';
import { selectRows, subquery } from './rows.ts';
import type { Column, SqlSession } from './session.ts';
import type { PlannedTable, TableRequest } from './table.ts';

interface RowStreamRequest extends TableRequest {
  /** How far beyond the window rows are read, in milliseconds. */
  margin: number;
  /** The figures that the business has; any other would have nothing to be compared with. */
  withAmount: boolean;
  withCurrency: boolean;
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
  const { stage, window, margin, withAmount, withCurrency } = request;

  const timeOf = (alias: string, column: Column): [string, TimeFormat] => {
    const { sql, ...format } = dialect.streamedTime(alias, column);
    if (column.kind === 'date') return [sql, { ...format, zone: window.timezone, isDate: true }];
    return [sql, { ...format, ...(column.kind === 'wallClock' && { zone: session.timezone ?? window.timezone }) }];
  };
  const keys = columns.keys.map((column, index): [string, KeyType] => {
    const alias = `tieout_key_${index}`;
    if (!['instant', 'wallClock', 'date'].includes(column.kind))
      return [dialect.streamed(alias, column), { ...column.traits, isNumber: column.kind === 'exact' }];
    const [sql, time] = timeOf(alias, column);
    return [sql, { time }];
  });
  const [timeSql, time] = stage.timeUnit
    ? [dialect.streamed('tieout_at'), { unitsPerSecond: UNITS_PER_SECOND[stage.timeUnit] }]
    : timeOf('tieout_at', columns.time);

  const dimensions = stage.breakdownBy ?? [];
  const shown = [
    ...(withAmount ? ['tieout_amount'] : []),
    ...(withCurrency ? ['tieout_currency'] : []),
    ...dimensions.map((_, index) => `tieout_dimension_${index}`),
  ];
  const selected = [timeSql, ...keys.map(([sql]) => sql), ...shown.map((alias) => dialect.streamed(alias))];
  const rows = selectRows({
    ...plan,
    inWindow: windowCondition(stage, columns.time, window, dialect, margin),
    // Widening an exact number to be summed only makes it slower to print.
    ...(stage.amount &&
      columns.amount?.kind === 'exact' &&
      columns.amount.typeName !== 'MONEY' && { amount: columnOrExpression(stage.amount, dialect) }),
    dimensions: dimensions.map((dimension) => columnOrExpression(dimension, dialect)),
    // Without versions every row is read, so there is nothing to tell apart.
    marksRepeats: plan.marksRepeats && plan.version !== undefined,
  });
  const statement = `SELECT ${selected.join(', ')}\nFROM ${subquery(rows)} AS tieout_rows`;
  return {
    layout: {
      time,
      keys: keys.map(([, type]) => type),
      hasAmount: withAmount,
      amountScale: plan.amountScale,
      hasCurrency: withCurrency,
      dimensions,
    },
    statement,
    sumsRows: async () => (await session.sumsRows?.(stage)) ?? false,
    read: (sink) => session.stream(statement, selected.length, sink),
  };
}
