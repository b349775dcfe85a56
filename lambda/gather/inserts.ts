import type { ClickHouseSource } from '../config/sources.ts';
import type { PartLogEvidence } from '../model/evidence.ts';
import { withSession } from '../sources/connect.ts';
import { type Reading, readStage } from './reading.ts';

/** The rows inserted in `reading.window`, which may span several days. */
export async function gatherInserts(reading: Reading): Promise<PartLogEvidence | undefined> {
  const { pipeline, window, deadline } = reading;
  if (!pipeline.partLog) return undefined;
  const { readPartLog, sumPartLogs } = await import('../sources/clickhouse/part-log.ts');
  const isListed = new Set(pipeline.partLog.map(({ source }) => source)).size > 1;
  const logs = await Promise.all(
    pipeline.partLog.map(({ source: name, tables: patterns }) =>
      readStage(reading, 'partLog', name, (source) =>
        withSession(source, window, deadline, (session) =>
          readPartLog(session, { patterns, cluster: (source as ClickHouseSource).cluster, window, isListed }),
        ),
      ),
    ),
  );
  // The sum of some servers would read as a loss.
  return logs.every((log) => log !== undefined) ? sumPartLogs(logs.flat()) : undefined;
}
