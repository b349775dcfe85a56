import { counted, grouped } from '../../model/figures.ts';
import type { TableStage } from '../../model/pipeline.ts';
import type { Erasures } from '../../model/report.ts';
import type { Window } from '../../model/window.ts';
import type { SqlSession } from '../sql/session.ts';
import { lateStart } from './system/coverage.ts';
import { tookDeletes } from './system/deletes.ts';
import { erasesByDesign, hasTtl } from './system/engine.ts';
import { afterFlush, FLUSH_WAIT_MS } from './system/flush.ts';
import { ancestorOf, type Lineage, readLineage } from './system/lineage.ts';
import { type Logs, loggedAround, loggedBetween, openLogs, requirePartLog, textList } from './system/logs.ts';
import { shardOfReplica } from './system/replicas.ts';
import { readSends, type Sends } from './system/sends.ts';
import { type Snapshot, takeSnapshot } from './system/snapshot.ts';
import { findStorage, holdsDataOf, type StoredTable } from './system/storage.ts';

export interface ErasuresRequest {
  stage: TableStage;
  cluster: string | undefined;
  window: Window;
  /** What the raw stage counted, a moment ago. */
  rawRows: number;
}

interface History {
  lineage: Lineage;
  sends: Sends | undefined;
  /** Whether a mutation deleted rows; undefined when that cannot be told. */
  deletes: boolean | undefined;
  addsUp: boolean;
  isWhole: boolean;
}

// A row may be written before the time that it carries, when a clock is fast.
const EARLY_ROWS_MS = 86_400_000;

async function readHistory(logs: Logs, table: StoredTable, snapshot: Snapshot, window: Window): Promise<History> {
  const logged = loggedBetween(window.from - EARLY_ROWS_MS);
  const partCounts = snapshot.spills ? `partition_id IN ${textList(snapshot.partitions)}` : ancestorOf(snapshot.parts);
  const scope = { tables: [table], ofTables: holdsDataOf(logs, [table]), partCounts, partlessCounts: '0' };
  const now = Date.now();
  const live = window.to > now - FLUSH_WAIT_MS;
  let shard = await shardOfReplica(logs, table, snapshot.servers);

  async function read(): Promise<History> {
    let lineage = await readLineage(logs, { table, snapshot, logged, shard });
    if (lineage.independent) {
      shard = await shardOfReplica(logs, table, snapshot.servers, true);
      lineage = await readLineage(logs, { table, snapshot, logged, shard });
    }
    const left = lineage.inserted - lineage.erased;
    const deletes = lineage.mutated ? await tookDeletes(logs, table, lineage) : false;
    // Where rows also leave by other ways than merges, only a shortfall shows.
    const balances = deletes || hasTtl(table) ? left >= snapshot.rows : left === snapshot.rows;
    // Merges of partitions that hold earlier days also erase rows whose inserts were not read.
    const addsUp = snapshot.spills ? lineage.inserted >= snapshot.rows : balances;
    if (!addsUp) return { lineage, sends: undefined, deletes, addsUp, isWhole: false };
    const whileInserted = loggedAround(lineage.firstInsert, lineage.lastInsert);
    const sends = await readSends(logs, { ...scope, shard, logged: whileInserted }, now);
    return { lineage, sends, deletes, addsUp, isWhole: !sends?.unseen };
  }
  return afterFlush(logs, [table], live, read, snapshot.partitions);
}

function blindSpots({ lineage, sends }: History, snapshot: Snapshot, dropsZeros: boolean): string[] {
  const unseen = sends ? sends.unseen : snapshot.rows;
  return [
    unseen > 0 &&
      `Repeats within one insert cannot be seen for ${counted(unseen, 'row')}: query_log or query_views_log is not readable, or lacks their inserts.`,
    lineage.fetched > 0 &&
      `Repeats within one insert cannot be seen for ${counted(lineage.fetched, 'row')} that other replicas took; set the source's cluster.`,
    !dropsZeros &&
      !!sends?.straddling &&
      `Inserts that also held other days' rows collapsed ${counted(sends.straddling, 'repeat')}, whose day cannot be told.`,
  ].filter((note) => typeof note === 'string');
}

export async function readErasures(session: SqlSession, request: ErasuresRequest): Promise<Erasures> {
  const { stage, window } = request;
  const [table] = await findStorage(session, [stage.table ?? '']);
  const logs = await openLogs(session, table.cluster ?? request.cluster);
  requirePartLog(logs);
  const { statements } = logs;
  const unknown = (...notes: string[]): Erasures => ({ meaning: 'unknown', rows: 0, notes, statements });
  const snapshot = await takeSnapshot(session, logs, { stage, table, window });
  if (snapshot.rows === 0) return { meaning: 'repeats', rows: 0, notes: [], statements };

  const history = await readHistory(logs, table, snapshot, window);
  const { lineage, sends } = history;
  if (!history.addsUp) {
    const sum = `system.part_log shows ${counted(lineage.inserted, 'row')} inserted and ${grouped(lineage.erased)} erased, which does not add up to the ${grouped(snapshot.rows)} present`;
    const why = logs.cluster
      ? 'its entries may have expired'
      : 'its entries may have expired, or lie on other replicas';
    return unknown(`${sum}; ${why}.`);
  }
  // Other days' inserts can make up the sum.
  const lateLog = snapshot.spills && (await lateStart(logs, [table], window));
  if (lateLog) return unknown(lateLog);

  const collapsed = sends?.collapsed ?? 0;
  const excuse =
    erasesByDesign(table, stage) ??
    (snapshot.spills ? "the window's partitions also hold other days" : undefined) ??
    (history.deletes ? 'rows were deleted' : undefined);
  if (excuse) {
    const rows = lineage.erased + collapsed + (sends?.straddling ?? 0);
    const unseen = blindSpots(history, snapshot, true);
    // A log that cannot be read is missing evidence. One that lacks some inserts, such as the last seconds', is usual.
    if (!sends || lineage.fetched > 0) return unknown(...unseen);
    return { meaning: 'upperBound', rows, notes: [`They need not be repeats: ${excuse}.`, ...unseen], statements };
  }

  if (history.deletes === undefined && lineage.erased > 0) {
    return unknown(
      `Merges erased ${counted(lineage.erased, 'row')}, but a mutation has rewritten their parts, and query_log does not show whether it deleted them.`,
    );
  }

  // The raw stage has already counted as repeats the rows that were merged away since it was read.
  const countedAlready = Math.max(request.rawRows - snapshot.matchingRows, 0);
  const dropsZeros = table.engine.includes('Summing');
  return {
    meaning: 'repeats',
    rows: Math.max(lineage.erased - countedAlready, 0) + (dropsZeros ? 0 : collapsed),
    ...(dropsZeros && { zeroOrRepeatedRows: collapsed + (sends?.straddling ?? 0) }),
    filteredRows: snapshot.rows - snapshot.matchingRows,
    notes: blindSpots(history, snapshot, dropsZeros),
    statements,
  };
}
