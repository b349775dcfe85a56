import Big from 'big.js';
import type { TableStage } from '../../model/pipeline.ts';
import { addDays, boundingDates, DAY_MS, type Window } from '../../model/window.ts';
import { columnOrExpression } from './names.ts';
import type { Column, Dialect, SqlSession } from './session.ts';
import { isNumber, requireTime } from './written-time.ts';

interface TimeColumn extends Column {
  /** Goes with every window on it: see `SqlSession.ownRows`. */
  ownRows?: string | undefined;
}

export interface AmountColumn extends Column {
  /** As the configuration has it, and under which key. */
  written: string;
  setting: string;
}

export interface StageColumns {
  time: TimeColumn;
  amount?: AmountColumn;
  keys: Column[];
  measures: (AmountColumn & { name: string })[];
  /** Of `columns`. */
  compared: Column[];
}

function asAmount(column: Column, setting: string, written: string): AmountColumn {
  if (isNumber(column)) return { ...column, written, setting };
  const advice = column.typeName.startsWith('AggregateFunction')
    ? 'wrap it in finalizeAggregation()'
    : 'cast it to a decimal';
  throw new Error(`${setting} (${written}) is of type ${column.typeName}; ${advice}`);
}

/** Asks the server for the types, which decide how bounds are written and how amounts are summed. */
export async function describeStage(session: SqlSession, stage: TableStage, from: string): Promise<StageColumns> {
  const { key = [], columns = [], measures = {} } = stage;
  const selected = [stage.time, stage.amount, stage.deleted, ...key, ...Object.values(measures), ...columns]
    .filter((text) => text !== undefined)
    .map((text, index) => `${columnOrExpression(text, session.dialect)} AS tieout_${index}`);
  const [time, ...others] = await session.describe(`SELECT ${selected.join(', ')} FROM ${from}`);
  if (!time) throw new Error('the server did not describe the time column');

  const amount = stage.amount ? asAmount(others.shift() as Column, 'amount', stage.amount) : undefined;
  // MySQL would read the text 'true' as false, and say nothing.
  const deleted = stage.deleted ? others.shift() : undefined;
  if (deleted && deleted.kind !== 'exact' && deleted.kind !== 'boolean') {
    const advice = `write a condition, such as ${stage.deleted} = 'true' or ${stage.deleted} IS NOT NULL`;
    throw new Error(`deleted (${stage.deleted}) is of type ${deleted.typeName}; ${advice}`);
  }
  await requireTime(session, stage, time);
  return {
    time: { ...time, ownRows: await session.ownRows?.(stage.table) },
    amount,
    keys: others.splice(0, key.length),
    measures: Object.entries(measures).map(([name, written]) => ({
      ...asAmount(others.shift() as Column, `measures.${name}`, written),
      name,
    })),
    compared: others,
  };
}

const UNITS_PER_MS = { s: '0.001', ms: '1', us: '1000' } as const;

function boundLiterals(
  { time, timeUnit }: TableStage,
  column: Column,
  window: Window,
  dialect: Dialect,
  margin: number,
): string[] {
  const { kind } = column;
  const bounds = [window.from - margin, window.to + margin];
  if (timeUnit) return bounds.map((bound) => Big(bound).times(UNITS_PER_MS[timeUnit]).toFixed());
  if (kind === 'instant' || kind === 'wallClock') return bounds.map((bound) => dialect.timeLiteral(kind, bound));
  const dates = boundingDates(window);
  if (!dates) {
    const advice = `a window over it must start and end at midnight in ${window.timezone}`;
    throw new Error(`time (${time}) is of type ${column.typeName}; ${advice}`);
  }
  const days = Math.ceil(margin / DAY_MS);
  return dates.map((date, index) => dialect.dateLiteral(addDays(date, index === 0 ? -days : days)));
}

/** Whether a time lies at or after the window's end. */
export function isAfterWindow(
  time: string,
  stage: TableStage,
  column: Column,
  window: Window,
  dialect: Dialect,
): string {
  return `${time} >= ${boundLiterals(stage, column, window, dialect, 0)[1]}`;
}

/** The bounds take the column's type and the column stays bare, so that its index is used. `margin` widens them. */
export function windowCondition(
  stage: TableStage,
  column: TimeColumn,
  window: Window,
  dialect: Dialect,
  margin = 0,
): string {
  const time = columnOrExpression(stage.time, dialect);
  const [from, to] = boundLiterals(stage, column, window, dialect, margin);
  const within = dialect.within?.(time, column.kind, window.from - margin, window.to + margin);
  return `${within ?? `${time} >= ${from} AND ${time} < ${to}`}${column.ownRows ? ` AND ${column.ownRows}` : ''}`;
}
