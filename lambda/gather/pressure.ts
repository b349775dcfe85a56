import type { ClickHouseSource, Source } from '../config/sources.ts';
import type { Evidence, Pressure } from '../model/evidence.ts';
import type { Pipeline } from '../model/pipeline.ts';
import type { SignalId } from '../model/report.ts';
import type { PressureRequest } from '../sources/clickhouse/investigation/pressure.ts';
import { withSession } from '../sources/connect.ts';
import { attempt, type Reading } from './reading.ts';

// A run parses its own sources, so what its pipelines share ends with it.
const metricsOf = new WeakMap<Source, PressureRequest['known']>();

/** The tables that the sink writes, by source. */
function sinkTables({ partLog, raw }: Pipeline): Map<string, string[]> {
  const tables = new Map<string, string[]>();
  for (const stage of partLog ?? (raw ? [{ source: raw.source, tables: raw.table ? [raw.table] : [] }] : []))
    tables.set(stage.source, [...(tables.get(stage.source) ?? []), ...stage.tables]);
  return tables;
}

async function readServer(reading: Reading, name: string, patterns: string[]): Promise<Record<SignalId, Pressure>> {
  const { window, deadline, errors } = reading;
  const configured = reading.sources[name] as ClickHouseSource;
  const known = metricsOf.get(configured) ?? new Map();
  metricsOf.set(configured, known);
  const { readPressure } = await import('../sources/clickhouse/investigation/pressure.ts');
  const { evidence, failure } = errors.some(({ source, unreachable }) => source === name && unreachable)
    ? { evidence: undefined, failure: `${name} could not be reached` }
    : await attempt(reading, name, (source) =>
        withSession(source, window, deadline, (session) =>
          readPressure(session, { patterns, cluster: configured.cluster, window, known }),
        ),
      );
  const unread = { missing: failure?.replace(/\.$/, '') ?? '', statements: [] };
  return (
    evidence ?? {
      'insert-latency': unread,
      'delayed-inserts': unread,
      'rejected-inserts': unread,
      'keeper-requests': unread,
      'replication-queue': unread,
    }
  );
}

/** Undefined for a pipeline that has no stage in ClickHouse. */
export async function gatherPressure(reading: Reading): Promise<Evidence['pressure']> {
  const servers = await Promise.all(
    [...sinkTables(reading.pipeline)].map(([name, patterns]) => readServer(reading, name, patterns)),
  );
  return servers.length > 0 ? servers : undefined;
}
