// What ClickHouse's own logs say of the window: its inserts, its merges, and the early warnings.

import pLimit from 'p-limit';
import type { ClickHouseSource, Source } from '../config/sources.ts';
import type { Evidence, LogGap, MergeEvidence, PartLogEvidence, Pressure, TableEvidence } from '../model/evidence.ts';
import { addMerges } from '../model/merges.ts';
import type { TableStage } from '../model/pipeline.ts';
import { SIGNAL_IDS, type SignalId } from '../model/report.ts';
import type { PressureRequest } from '../sources/clickhouse/investigation/pressure.ts';
import { withSession } from '../sources/connect.ts';
import type { SqlSession } from '../sources/sql/session.ts';
import { askEachShard, attemptShards } from './each-shard.ts';
import { requireFreshReplica } from './freshness.ts';
import { attemptInSession, type Reading, readStage } from './reading.ts';

/** The rows inserted in `reading.window`, which may span several days. */
export async function gatherInserts(reading: Reading): Promise<PartLogEvidence | undefined> {
  const { pipeline, window, deadline } = reading;
  if (!pipeline.partLog) return undefined;
  const { readPartLog, sumPartLogs } = await import('../sources/clickhouse/part-log.ts');
  const isListed = new Set(pipeline.partLog.map(({ source }) => source)).size > 1;
  const logs = await Promise.all(
    pipeline.partLog.map(({ source: name, tables: patterns, log }) =>
      readStage(reading, 'partLog', name, (source) =>
        withSession(source, window, deadline, (session) =>
          readPartLog(session, { patterns, cluster: (source as ClickHouseSource).cluster, log, window, isListed }),
        ),
      ),
    ),
  );
  // The sum of some servers would read as a loss.
  return logs.every((log) => log !== undefined) ? sumPartLogs(logs.flat()) : undefined;
}

/** Undefined for raw rows that no engine merges. */
export async function gatherMerges(
  reading: Reading,
  raw: TableEvidence | undefined,
): Promise<MergeEvidence | undefined> {
  const { pipeline, window } = reading;
  const stage = pipeline.raw;
  if (!stage || !raw) return undefined;
  // With a version, whatever is erased behind a query would decide nothing.
  if (!raw.collapsesRows && (raw.engine?.endsWith('MergeTree') || stage.version)) return undefined;
  const { readMerges } = await import('../sources/clickhouse/merges.ts');
  const { readsCollapsedRows } = await import('../sources/clickhouse/summing.ts');
  // What an erased row means depends on the engine.
  if (raw.collapsesRows && raw.shards && !raw.engine) return { unknown: { code: 'engines-differ' }, statements: [] };
  const read = async (session: SqlSession, shard: TableStage, source: Source): Promise<MergeEvidence | undefined> => {
    const log = pipeline.partLog?.find(({ source, log }) => source === shard.source && log)?.log;
    // A stale replica has neither the parts nor the merges that would show a replay.
    if (raw.collapsesRows && !raw.stale) await requireFreshReplica(session, shard);
    if (raw.collapsesRows) return readMerges(session, shard, (source as ClickHouseSource).cluster, window, log);
    const isHidden = await readsCollapsedRows(session, shard);
    return isHidden ? { unknown: { code: 'behind-query' }, statements: [] } : undefined;
  };
  const { evidence, failure } = await askEachShard(reading, 'raw', read);
  if (failure !== undefined) return { unknown: { code: 'logs-unread', failure }, statements: [] };
  const [first, ...others] = evidence.filter((merges) => merges !== undefined);
  return first && addMerges([first, ...others]);
}

// A run parses its own sources, so what its pipelines share ends with it.
const metricsOf = new WeakMap<Source, PressureRequest['known']>();

/** The tables that the sink writes, by source. */
function sinkTables(stages: { source: string; table?: string; tables?: string[] }[]): Map<string, string[]> {
  const tables = new Map<string, string[]>();
  for (const { source, table, tables: patterns = table ? [table] : [] } of stages)
    tables.set(source, [...(tables.get(source) ?? []), ...patterns]);
  return tables;
}

function unseen(missing: LogGap): Record<SignalId, Pressure> {
  const unread: Pressure = { missing, statements: [] };
  return Object.fromEntries(SIGNAL_IDS.map((id) => [id, unread])) as Record<SignalId, Pressure>;
}

async function readServer(reading: Reading, name: string, patterns: string[]): Promise<Record<SignalId, Pressure>> {
  const { window, errors } = reading;
  const configured = reading.sources[name] as ClickHouseSource;
  const known = metricsOf.get(configured) ?? new Map();
  metricsOf.set(configured, known);
  const { readPressure } = await import('../sources/clickhouse/investigation/pressure.ts');
  const request = { patterns, cluster: configured.cluster, window, known };
  if (errors.some(({ source, unreachable }) => source === name && unreachable))
    return unseen({ code: 'unreachable', source: name });
  const { evidence, failure = '' } = await attemptInSession(reading, name, (session) => readPressure(session, request));
  return evidence ?? unseen({ code: 'failed', failure });
}

/** Undefined for a pipeline that has no stage in ClickHouse. */
export async function gatherPressure(reading: Reading): Promise<Evidence['pressure']> {
  const { partLog, raw } = reading.pipeline;
  const { evidence: stages, failure } = partLog || !raw ? { evidence: partLog } : await attemptShards(reading, 'raw');
  if (failure !== undefined) return [unseen({ code: 'failed', failure })];
  const servers = await pLimit(reading.concurrency).map(sinkTables(stages ?? []), ([name, patterns]) =>
    readServer(reading, name, patterns),
  );
  return servers.length > 0 ? servers : undefined;
}
