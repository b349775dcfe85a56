// A time that is kept as a number or as text. No type says how it is written, so one value is read.
import type { TableStage } from '../../model/pipeline.ts';
import { columnOrExpression, stageRows } from './names.ts';
import type { Column, SqlSession, TimeSpelling } from './session.ts';

type TimeUnit = NonNullable<TableStage['timeUnit']>;

interface WrittenTime {
  example: string;
  /** The SQL that makes a date or a date-time of it, where it is spelt as one. */
  expression?: string;
  /** Where it is a count since 1970 that falls in this century. */
  unit?: TimeUnit;
}

const DATE = String.raw`(19|2\d)\d\d[-/]?(0[1-9]|1[0-2])[-/]?(0[1-9]|[12]\d|3[01])`;
const CLOCK = String.raw`[ T]\d\d:\d\d:\d\d(\.\d+)?`;
const SPELLINGS: [RegExp, TimeSpelling][] = [
  [new RegExp(`^${DATE}$`), 'date'],
  [new RegExp(`^${DATE}([01]\\d|2[0-3])([0-5]\\d){2}$`), 'digits'],
  [new RegExp(`^${DATE}${CLOCK}$`), 'wallClock'],
  [new RegExp(`^${DATE}${CLOCK}(Z|[+-]\\d\\d:\\d\\d)$`), 'instant'],
];
const UNIT_BY_DIGITS: Record<number, TimeUnit> = { 10: 's', 13: 'ms', 16: 'us' };

export const isNumber = ({ kind }: Column): boolean => kind === 'exact' || kind === 'float';

/** Undefined when no row has a time. */
export async function sampleTime(
  session: SqlSession,
  stage: TableStage,
  column: Column,
): Promise<WrittenTime | undefined> {
  const { dialect } = session;
  const time = columnOrExpression(stage.time, dialect);
  const text = dialect.asText(time);
  const isSet = isNumber(column) ? `${time} > 0` : `${text} <> ''`;
  const [row] = await session.query(
    `SELECT ${text} AS tieout_example FROM ${stageRows(stage, dialect)} WHERE ${isSet} LIMIT 1`,
  );
  const example = row?.tieout_example;
  if (!example) return undefined;
  const spelling = SPELLINGS.find(([pattern]) => pattern.test(example))?.[1];
  if (spelling) return { example, expression: session.parsedTime(time, spelling, isNumber(column) ? '0' : '') };
  return { example, unit: UNIT_BY_DIGITS[/^\d*/.exec(example)?.[0].length ?? 0] };
}

const unfit = ({ time }: TableStage, { typeName }: Column, advice: string): Error =>
  new Error(`time (${time}) is of type ${typeName}; ${advice}`);

function spelledOut(stage: TableStage, column: Column, { example, expression }: WrittenTime): Error {
  const steps = `${stage.timeUnit ? 'remove timeUnit, and ' : ''}write time: ${expression}`;
  return unfit(stage, column, `it holds dates written as ${example}, so ${steps}`);
}

/** Throws, with what to write instead, unless a window can be put on the column. */
export async function requireTime(session: SqlSession, stage: TableStage, column: Column): Promise<void> {
  if (['instant', 'wallClock', 'date'].includes(column.kind)) {
    if (stage.timeUnit) throw unfit(stage, column, 'remove timeUnit, which is for epoch numbers');
    return;
  }
  if (isNumber(column) && stage.timeUnit) return;
  const found = await sampleTime(session, stage, column);
  if (found?.expression) throw spelledOut(stage, column, found);
  if (isNumber(column)) throw unfit(stage, column, `set timeUnit to ${found?.unit ?? 's, ms or us'}`);
  throw unfit(stage, column, 'it must be a date, a date-time, or a number with timeUnit');
}

/** Under a wrong `timeUnit` every day is empty, which must not be taken for a loss. */
export async function confirmTimeUnit(session: SqlSession, stage: TableStage, column: Column): Promise<void> {
  const found = stage.timeUnit && (await sampleTime(session, stage, column));
  if (found?.expression) throw spelledOut(stage, column, found);
  if (found?.unit && found.unit !== stage.timeUnit)
    throw unfit(stage, column, `it holds numbers such as ${found.example}, so set timeUnit to ${found.unit}`);
}
