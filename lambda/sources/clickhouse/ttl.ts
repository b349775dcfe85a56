import { Duration } from 'luxon';
import type { Queryable } from '../sql/session.ts';
import { columnsOf, splitList } from './system/keys.ts';
import { findStorage } from './system/storage.ts';

// A rule that goes on, with WHERE, GROUP BY, TO DISK or the like, keeps some rows or all.
const DELETES_ALL = /^([^+]+) \+ toInterval(Second|Minute|Hour|Day|Week|Month|Quarter|Year)\((\d+)\)$/;

/** How long after its `time` a table's TTL deletes every row. Infinity when no rule plainly says so. */
export function lifeMsOf(definition: string, time: string): number {
  const rules = splitList(/ TTL (.*?)(?: SETTINGS |$)/.exec(definition)?.[1] ?? '');
  const lives = rules.flatMap((rule) => {
    const [, start = '', unit, count] = DELETES_ALL.exec(rule) ?? [];
    if (!unit || columnsOf(start).join() !== columnsOf(time).join()) return [];
    return [Duration.fromObject({ [unit.toLowerCase()]: Number(count) }).toMillis()];
  });
  return Math.min(...lives);
}

export async function shortestLifeMs(session: Queryable, table: string, time: string): Promise<number> {
  // The table behind a view cannot be seen, nor one that this user has no grant on.
  const stored = await findStorage(session, [table]).catch(() => []);
  return Math.min(...stored.map(({ definition }) => lifeMsOf(definition, time)));
}
