// Finds the tables that a stage's `tables` name.
import { BARE_NAME, nameParts } from './names.ts';
import type { Row, SqlSession } from './session.ts';

const quoted = (part: string): string => (BARE_NAME.test(part) ? part : `"${part.replaceAll('"', '""')}"`);

/** Only % is a wildcard. */
function matcher(pattern: string): (name: string) => boolean {
  const parts = pattern.split('%').map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const whole = new RegExp(`^${parts.join('.*')}$`, 's');
  return (name) => whole.test(name);
}

/** For each pattern, its tables, written as `table` would be. A table has one spelling, whichever patterns find it. */
export async function matchTables({ query, tableList: list }: SqlSession, patterns: string[]): Promise<string[][]> {
  const wanted = patterns.map((pattern) => nameParts(pattern).reverse());
  // It only narrows the list, so the _ that LIKE takes for a wildcard does no harm.
  const nameIsLike = (column: string): string =>
    [...new Set(wanted.map(([name = '']) => name.replace(/[\\\d]+/g, '%')))]
      .map((like) => `${column} LIKE ${list.literal(like)}`)
      .join(' OR ');
  const found = await query(list.select(nameIsLike));
  const matches = wanted.map(([table = '', database]) => {
    const [isNamed, isInside] = [matcher(table), matcher(database ?? '')];
    return found
      .filter((row) => isNamed(row.name ?? '') && (row.is_table === '1' || !table.includes('%')))
      .filter((row) => (database === undefined ? row.is_default === '1' : isInside(row.owner ?? '')));
  });
  // A partition is read through its topmost parent that matches too, and a local table through its Distributed one.
  const byId = new Map(matches.flat().map((row) => [row.id, row]));
  const showing = new Map(matches.flat().flatMap((row) => (row.shows ? [[row.shows, row]] : [])));
  const topOf = (row: Row): Row => {
    const parent = row.ancestors?.split(',').find((id) => byId.has(id));
    return parent ? topOf(byId.get(parent) as Row) : (showing.get(row.id ?? '') ?? row);
  };
  const nameOf = ({ owner, name, is_default }: Row): string =>
    `${is_default === '1' ? '' : `${quoted(owner ?? '')}.`}${quoted(name ?? '')}`;
  return matches.map((rows) => [...new Set(rows.map(topOf))].map(nameOf));
}
