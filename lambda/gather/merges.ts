import type { ClickHouseSource } from '../config/sources.ts';
import type { MergeEvidence, TableEvidence } from '../model/evidence.ts';
import { withSession } from '../sources/connect.ts';
import { attempt, type Reading } from './reading.ts';

/** Undefined for raw rows that no engine merges. */
export async function gatherMerges(
  reading: Reading,
  raw: TableEvidence | undefined,
): Promise<MergeEvidence | undefined> {
  const { pipeline, window, deadline } = reading;
  const stage = pipeline.raw;
  if (!stage || !raw) return undefined;
  // With a version, whatever is erased behind a query would decide nothing.
  if (!raw.collapsesRows && (raw.engine?.endsWith('MergeTree') || stage.version)) return undefined;
  const { readMerges } = await import('../sources/clickhouse/merges.ts');
  const { readsCollapsedRows } = await import('../sources/clickhouse/summing.ts');
  const { evidence, failure } = await attempt(reading, stage.source, (source) =>
    withSession(source, window, deadline, async (session): Promise<MergeEvidence | undefined> => {
      if (raw.collapsesRows) return readMerges(session, stage, (source as ClickHouseSource).cluster, window);
      return (await readsCollapsedRows(stage, session.query))
        ? { unknown: { code: 'behind-query' }, statements: [] }
        : undefined;
    }),
  );
  return failure === undefined ? evidence : { unknown: { code: 'logs-unread', failure }, statements: [] };
}
