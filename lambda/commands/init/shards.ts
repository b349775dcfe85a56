// Which tables are one: those that a pattern matches, or those whose names differ only in a number at the end.
import { groupBy } from '../../model/lists.ts';
import { nameParts } from '../../sources/sql/names.ts';
import { matchTables } from '../../sources/sql/patterns.ts';
import type { SqlSession } from '../../sources/sql/session.ts';

export interface Family {
  /** What to write as `tables`. */
  patterns: string[];
  tables: string[];
}

const NUMBER = /(?<!\d)\d{1,6}(?=[`"]?$)/;

export const isPattern = (name: string): boolean => name.includes('%');
export const numberOf = (name: string): string | undefined => NUMBER.exec(name)?.[0];

const lastPart = (name: string): string => nameParts(name).at(-1) ?? '';
const stemOf = (name: string): string => lastPart(name).replace(NUMBER, '');

/** `t_order` for `shop_%.t_order_%`. */
export const withoutShards = (name: string): string => lastPart(name).replace(/_?%/g, '');

export async function tablesMatching(session: SqlSession, pattern: string): Promise<string[]> {
  return (await matchTables(session, [pattern])).flat().sort(new Intl.Collator('en', { numeric: true }).compare);
}

/** The numbered tables beside `t_order_7`, or those that stand for a `t_order` which does not exist itself. */
export async function findSiblings(session: SqlSession, name: string): Promise<Family | undefined> {
  const isNumbered = numberOf(name) !== undefined;
  if (!isNumbered && (await tablesMatching(session, name)).length > 0) return undefined;
  const withEnd = (end: string): string =>
    isNumbered ? name.replace(NUMBER, end) : name.replace(/(?=[`"]?$)/, `_${end}`);
  const matches = await tablesMatching(session, withEnd('%'));
  const tables = matches.filter((table) => numberOf(table) && stemOf(table) === stemOf(withEnd('0')));
  if (tables.every((table) => lastPart(table) === lastPart(name))) return undefined;
  if (tables.length === matches.length) return { patterns: [withEnd('%')], tables };

  // t_order_% would take t_order_item_0 too, and t_order_1% a t_order_1_backup.
  const byDigit = groupBy(tables, (table) => numberOf(table)?.[0] ?? '');
  const patterns = [...byDigit].flatMap(([digit, own]) => {
    const start = stemOf(withEnd('0')) + digit;
    const isExact = matches.filter((table) => lastPart(table).startsWith(start)).length === own.length;
    return isExact && own.length > 1 ? withEnd(`${digit}%`) : own;
  });
  return { patterns, tables };
}
