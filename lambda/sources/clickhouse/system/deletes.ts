// A lightweight DELETE leaves the same part_log as an UPDATE, and a later merge erases its rows as if they were repeats.
import { COMMENTS_AND_STRINGS, QUOTED_NAMES } from './entries.ts';
import type { Lineage } from './lineage.ts';
import { count, figures, type Logs, loggedBetween } from './logs.ts';
import { isReplicated, type StoredTable, touches } from './storage.ts';

const WORDS = `replaceRegexpAll(query, '${COMMENTS_AND_STRINGS}|${QUOTED_NAMES}', ' ')`;
const DELETES = String.raw`query_kind = 'Delete' OR match(${WORDS}, '(?i)\\bDELETE\\s+(WHERE|IN)\\b|\\b_row_exists\\b')`;

/** Whether rows were deleted from the table since the lineage's first insert; undefined when query_log does not tell. */
export async function tookDeletes(logs: Logs, table: StoredTable, lineage: Lineage): Promise<boolean | undefined> {
  if (!logs.has('query_log')) return undefined;
  const changes = `SELECT ${DELETES} AS is_delete, type = 'QueryFinish' AS is_done FROM ${logs.table('query_log')}
WHERE ${loggedBetween(lineage.firstInsert)} AND query_kind IN ('Alter', 'Delete', 'Update') AND ${touches([table])}`;
  const [found] =
    (await logs.readIfGranted(
      `SELECT ${figures({
        changes: 'count()',
        begun: 'countIf(is_delete)',
        done: 'countIf(is_delete AND is_done)',
      })} FROM ${logs.everywhere(changes)}`,
    )) ?? [];
  if (count(found, 'done') > 0) return true;
  // Only the replica that took a statement logs it, and a mutation goes on after its statement has timed out.
  const seesEveryReplica = lineage.fetched === 0 && (logs.cluster !== undefined || !isReplicated(table));
  return seesEveryReplica && count(found, 'changes') > 0 && count(found, 'begun') === 0 ? false : undefined;
}
