import Big from 'big.js';
import { addDays } from '../../model/days.ts';
import type { TableStage } from '../../model/pipeline.ts';
import { boundingDates, type Window } from '../../model/window.ts';
import type { TimeColumn } from './columns.ts';
import { columnOrExpression } from './names.ts';
import type { Column, Dialect } from './session.ts';

const UNITS_PER_MS = { s: '0.001', ms: '1', us: '1000' } as const;

const DAY_MS = 86_400_000;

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
  return `${time} >= ${from} AND ${time} < ${to}${column.ownRows ? ` AND ${column.ownRows}` : ''}`;
}
