// Reasons why part_log may hold only some of a window's inserts.
import type { Reason } from '../../../model/reasons.ts';
import { isoInstant, type Window } from '../../../model/window.ts';
import { instantLiteral } from '../dialect.ts';
import { exactlyBetween, figureIn, figures, type Logs, loggedBetween } from './logs.ts';
import { isNamed, type StoredTable, writtenTo } from './storage.ts';

export const namePart = (index: number): string => `toInt64OrZero(splitByChar('_', part_name)[${index}])`;
export const FIRST_BLOCK: string = namePart(2);
/** A part as an insert makes it, which no mutation has renamed. */
export const IS_ONE_BLOCK: string = `${FIRST_BLOCK} = ${namePart(3)} AND length(splitByChar('_', part_name)) = 4`;

// A replica that was down fetches its parts late.
const FETCH_DELAY_MS = 86_400_000;

// How far before a window a renamed log is searched for a table's last part.
const LOOK_BACK_MS = 7 * 86_400_000;

/**
 * A log may start late because of its TTL, or because its renamed predecessor is not granted. A predecessor's old
 * entries prove nothing, since the log after it may have been truncated.
 */
export async function lateStart(logs: Logs, tables: StoredTable[], { from, to }: Window): Promise<Reason | undefined> {
  const [start, log, origin] = [instantLiteral(from), logs.table('part_log'), logs.origin('part_log')];
  const earlier = `SELECT count() AS entries FROM (SELECT 1 FROM ${log}
WHERE ${origin} = 'part_log' AND event_date <= toDate(${start}) AND event_time <= ${start} LIMIT 1)`;
  const [history] = await logs.read(`SELECT ${figures({ fewest: 'min(entries)' })} FROM ${logs.everywhere(earlier)}`);
  if (figureIn(history, 'fewest') > 0) return undefined;

  const recent = loggedBetween(from - LOOK_BACK_MS);
  const early = `SELECT ${origin} AS log, max(event_time) >= ${instantLiteral(to)} AS spans_window
FROM ${log} WHERE ${recent} GROUP BY log HAVING min(event_time) <= ${start}`;
  const inOrder = `(event_time_microseconds, ${FIRST_BLOCK})`;
  const blocks = `SELECT ${origin} AS log, database, table AS name, max(event_time) >= ${start} AS is_written_since,
  argMin(${FIRST_BLOCK}, ${inOrder}) AS first_block, argMax(${namePart(3)}, ${inOrder}) AS last_block
FROM ${log} WHERE ${recent} AND ${writtenTo(logs, tables)}
  AND event_type IN ('NewPart', 'DownloadPart') GROUP BY log, database, table`;
  // Blocks are numbered in turn from 0 or 1, so a log that opens with such a part, or with the next after another
  // log's last, has missed none.
  const skips = `SELECT count() FROM blocks WHERE is_written_since AND first_block > 1 AND log NOT IN (SELECT log FROM early)
  AND (database, name, first_block - 1) NOT IN (SELECT database, name, last_block FROM blocks)`;
  const unlogged = `SELECT count() FROM system.tables WHERE ${isNamed(tables, 'name')} AND total_rows > 0
  AND (database, name) NOT IN (SELECT database, name FROM blocks WHERE is_written_since)`;
  const older = `WITH early AS (${early}),\nblocks AS (${blocks})
SELECT (${earlier}) = 0 AND (SELECT count() FROM early WHERE spans_window) = 0 AND ((${skips}) > 0 OR (${unlogged}) > 0) AS is_older`;
  const [age] = await logs.read(`SELECT ${figures({ older: 'max(is_older)' })} FROM ${logs.everywhere(older)}`);
  return figureIn(age, 'older') === 0 ? undefined : { code: 'log-starts-late', from: isoInstant(from) };
}

/** A replica that was removed or rebuilt takes its log with it, but the others logged what they fetched from it. */
export async function lostLogs(logs: Logs, tables: StoredTable[], { from, to }: Window): Promise<Reason | undefined> {
  const entries = `SELECT database, table, part_name, rows, event_type = 'DownloadPart' AS is_fetched, ${exactlyBetween(from, to)} AS is_in_window
FROM ${logs.table('part_log')} WHERE ${loggedBetween(from - FETCH_DELAY_MS, to + 60_000)} AND ${writtenTo(logs, tables)} AND error = 0
  AND event_type IN ('NewPart', 'MergeParts', 'DownloadPart') AND ${IS_ONE_BLOCK}`;
  const [lost] =
    await logs.read(`SELECT ${figures({ orphaned: 'sum(rows)' })} FROM (SELECT rows FROM ${logs.everywhere(entries)}
GROUP BY database, table, part_name, rows HAVING min(is_fetched) AND max(is_in_window))`);
  const rows = figureIn(lost, 'orphaned');
  return rows === 0 ? undefined : { code: 'replica-log-lost', rows, cluster: logs.cluster ?? '' };
}
