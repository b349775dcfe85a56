import { setTimeout as sleep } from 'node:timers/promises';
import { figureIn, figures, type Logs, loggedBetween, textList } from './logs.ts';
import { isNamed, type StoredTable } from './storage.ts';

/** Logs are flushed every 7.5 s, and a read-only user cannot hurry them. */
export const FLUSH_WAIT_MS = 9000;
const POLL_MS = 1000;

/** Parts written shortly before `now`, and how many of them part_log lacks. Undefined without system.parts. */
async function youngParts(
  logs: Logs,
  tables: StoredTable[],
  now: number,
  partitions?: string[],
): Promise<[number, number] | undefined> {
  const logged = `SELECT database, table, part_name FROM ${logs.table('part_log')} WHERE ${loggedBetween(now - 60_000)} AND rows > 0`;
  const young = `SELECT (database, table, name) NOT IN (${logged}) AS unlogged FROM system.parts
WHERE ${isNamed(tables)} AND rows > 0${partitions ? ` AND partition_id IN ${textList(partitions)}` : ''}
  AND modification_time BETWEEN toDateTime(${Math.floor((now - FLUSH_WAIT_MS) / 1000)}) AND toDateTime(${Math.floor(now / 1000)})`;
  const statement = `SELECT ${figures({ young: 'count()', waiting: 'sum(unlogged)' })} FROM ${logs.everywhere(young)}`;
  const rows = await logs.readIfGranted(statement);
  return rows && [figureIn(rows[0], 'young'), figureIn(rows[0], 'waiting')];
}

/**
 * Reads until the evidence is whole, or until no flush can add to it. On a window that is `live`, inserts that are
 * not logged yet leave no gap in the evidence, so they are looked for in system.parts. Given the
 * `partitions` that matter, a table that is busy with the next day causes no wait.
 */
export async function afterFlush<Evidence extends { isWhole: boolean }>(
  logs: Logs,
  tables: StoredTable[],
  live: boolean,
  read: () => Promise<Evidence>,
  partitions?: string[],
): Promise<Evidence> {
  const startedAt = Date.now();
  const settled = live ? undefined : await read();
  if (settled?.isWhole) return settled;
  for (;;) {
    const isLate = Date.now() - startedAt > FLUSH_WAIT_MS;
    const [young, waiting] = (await youngParts(logs, tables, startedAt, partitions)) ?? [1, live ? 1 : 0];
    if (young === 0 || isLate) return (young === 0 && settled) || read();
    if (waiting === 0) {
      const evidence = await read();
      if (evidence.isWhole) return evidence;
    }
    await sleep(POLL_MS);
  }
}
