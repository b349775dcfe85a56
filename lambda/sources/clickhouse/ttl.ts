import { Duration } from 'luxon';
import type { Queryable } from '../sql/session.ts';
import { splitList } from './system/keys.ts';
import { findStorage } from './system/storage.ts';

const INTERVAL = /\+ toInterval(Second|Minute|Hour|Day|Week|Month|Quarter|Year)\((\d+)\)/;
const KEEPS_ROWS = / (TO (DISK|VOLUME)|RECOMPRESS) /;

/** How soon a table's TTL deletes rows or rolls them up. Infinity without one, or with one that is no plain interval. */
export function lifeMsOf(definition: string): number {
  const rules = splitList(/ TTL (.*?)(?: SETTINGS |$)/.exec(definition)?.[1] ?? '');
  const lives = rules.flatMap((rule) => {
    const [, unit, count] = (!KEEPS_ROWS.test(rule) && INTERVAL.exec(rule)) || [];
    return unit ? [Duration.fromObject({ [unit.toLowerCase()]: Number(count) }).toMillis()] : [];
  });
  return Math.min(...lives);
}

export async function shortestLifeMs(session: Queryable, table: string): Promise<number> {
  // The table behind a view cannot be seen, nor one that this user has no grant on.
  const stored = await findStorage(session, [table]).catch(() => []);
  return Math.min(...stored.map(({ definition }) => lifeMsOf(definition)));
}
