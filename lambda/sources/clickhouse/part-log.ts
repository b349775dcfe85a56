import { counted } from '../../model/figures.ts';
import type { Accuracy, PartLogEvidence } from '../../model/report.ts';
import type { Window } from '../../model/window.ts';
import type { SqlSession } from '../sql/session.ts';
import { lateStart, lostLogs } from './system/coverage.ts';
import { afterFlush, FLUSH_WAIT_MS } from './system/flush.ts';
import { type Inserts, readInserts } from './system/inserts.ts';
import { type Logs, openLogs, requirePartLog } from './system/logs.ts';
import { type Reach, readReach, unreadServers } from './system/reach.ts';
import { findStorage, type StoredTable } from './system/storage.ts';

export interface InsertsRequest {
  patterns: string[];
  cluster: string | undefined;
  window: Window;
  /** Whether the pipeline lists other sources beside this one. */
  isListed: boolean;
}

/** What one server, or one cluster, has logged. */
export interface LoggedInserts extends PartLogEvidence {
  reach: Reach[];
}

async function readTables(logs: Logs, tables: StoredTable[], request: InsertsRequest): Promise<LoggedInserts> {
  const { window } = request;
  requirePartLog(logs);
  const now = Date.now();
  const read = (): Promise<Inserts> => readInserts(logs, tables, window, now);
  const inserts = window.to > now - FLUSH_WAIT_MS ? await afterFlush(logs, tables, true, read) : await read();

  const gaps = [
    await lateStart(logs, tables, window),
    !!logs.cluster && inserts.downloads > 0 && (await lostLogs(logs, tables, window)),
    inserts.unseen > 0 &&
      `The engine collapses rows within an insert, and query_log and query_views_log do not show what was sent for ${counted(inserts.unseen, 'row')}; grant and enable both.`,
  ].filter((gap) => typeof gap === 'string');
  const holdsSwaps = !inserts.knowsQueries && !logs.has('part_log', 'ProfileEvents');
  const remarks = [
    holdsSwaps && 'Without query_log, this server does not tell swapped partitions from inserts.',
    !inserts.knowsQueries && 'Without query_log, an INSERT SELECT backfill would count as rows from the sink.',
    inserts.backfilled > 0 && `Backfills by INSERT SELECT (${counted(inserts.backfilled, 'row')}) are left out.`,
    inserts.holdsBackfills && 'Too many backfills came through a Distributed table to leave them all out.',
    inserts.isMirrored &&
      'A Distributed table wrote a copy to each replica; of each shard, the replica with the fewest rows is counted.',
    inserts.collapsed > 0 &&
      `Rows that collapsed within their insert (${counted(inserts.collapsed, 'row')}) are included.`,
  ].filter((remark) => typeof remark === 'string');
  return {
    rows: inserts.sent,
    droppedRetryRows: inserts.dropped,
    collapsedRows: inserts.collapsed,
    accuracy: gaps.length > 0 ? 'atLeast' : holdsSwaps || inserts.holdsBackfills ? 'atMost' : 'exact',
    notes: [...gaps, ...remarks],
    reach: await readReach(logs, tables, request.isListed, inserts.downloads),
    statements: logs.statements,
  };
}

export async function readPartLog(session: SqlSession, request: InsertsRequest): Promise<LoggedInserts[]> {
  const tables = await findStorage(session, request.patterns, request.cluster);
  // A Distributed table's rows are on its own cluster, whichever the source names.
  const clusterOf = ({ cluster }: StoredTable): string | undefined => cluster ?? request.cluster;
  const read: LoggedInserts[] = [];
  for (const cluster of new Set(tables.map(clusterOf))) {
    const there = tables.filter((table) => clusterOf(table) === cluster);
    read.push(await readTables(await openLogs(session, cluster), there, request));
  }
  return read;
}

const LEAST_SURE_FIRST: Accuracy[] = ['atLeast', 'atMost'];

export function sumPartLogs(logs: LoggedInserts[]): PartLogEvidence {
  const unread = unreadServers(logs.flatMap(({ reach }) => reach));
  const leastSure = LEAST_SURE_FIRST.find((doubt) => logs.some(({ accuracy }) => accuracy === doubt));
  return {
    rows: logs.reduce((sum, { rows }) => sum + rows, 0),
    droppedRetryRows: logs.reduce((sum, { droppedRetryRows }) => sum + droppedRetryRows, 0),
    collapsedRows: logs.reduce((sum, { collapsedRows = 0 }) => sum + collapsedRows, 0),
    accuracy: unread ? 'atLeast' : (leastSure ?? 'exact'),
    notes: [...(unread ? [unread] : []), ...new Set(logs.flatMap(({ notes }) => notes))],
    statements: logs.flatMap(({ statements }) => statements),
  };
}
