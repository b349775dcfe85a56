import type { TableStage } from '../../model/pipeline.ts';
import type { Dialect } from './session.ts';

export const BARE_NAME: RegExp = /^[\p{L}_][\p{L}\p{N}_$]*$/u;
const NAME_PART = /`((?:[^`]|``)+)`|"((?:[^"]|"")+)"|([^.]+)/g;

/** Splits `database.table`; a part in backticks or double quotes may hold dots. */
export function nameParts(name: string): string[] {
  return [...name.matchAll(NAME_PART)].map(
    ([whole, inBackticks, inQuotes]) => inBackticks?.replaceAll('``', '`') ?? inQuotes?.replaceAll('""', '"') ?? whole,
  );
}

export function quoteTable(name: string, dialect: Dialect): string {
  return nameParts(name).map(dialect.quote).join('.');
}

/** The line break ends a trailing comment, which would otherwise swallow the rest of the statement. */
export function enclose(sql: string): string {
  return /--|#|\/\//.test(sql) ? `(${sql}\n)` : `(${sql})`;
}

/** What a stage reads, as it stands after FROM. */
export function stageRows({ table, query = '' }: TableStage, dialect: Dialect): string {
  return table ? quoteTable(table, dialect) : `${enclose(query.replace(/[;\s]+$/, ''))} AS tieout_query`;
}

/** A bare name is quoted, so that a column may be called `order`; anything else is the user's own SQL. */
export function columnOrExpression(text: string, dialect: Dialect): string {
  return BARE_NAME.test(text) ? dialect.quote(text) : enclose(text);
}
