import type { ClickHouseSource } from '../config/sources.ts';
import type { Erasures, TableEvidence } from '../model/report.ts';
import { withSession } from '../sources/connect.ts';
import { attempt, type Reading } from './reading.ts';

const BEHIND_A_QUERY: Erasures = {
  meaning: 'unknown',
  rows: 0,
  notes: ['These rows come from a merging engine through a query or a view; give raw the table itself.'],
  statements: [],
};

/** Adds to the raw rows what their engine has merged away. */
export async function withErasures(reading: Reading, raw: TableEvidence): Promise<TableEvidence> {
  const { pipeline, window, deadline } = reading;
  const stage = pipeline.raw;
  // With a version, whatever is erased behind a query would decide nothing.
  if (!stage || (!raw.collapsesRows && stage.version)) return raw;
  const { readErasures } = await import('../sources/clickhouse/erasures.ts');
  const { readsCollapsedRows } = await import('../sources/clickhouse/summing.ts');
  const { evidence, failure } = await attempt(reading, stage.source, (source) =>
    withSession(source, window, deadline, async (session) => {
      const { cluster } = source as ClickHouseSource;
      if (raw.collapsesRows) return readErasures(session, { stage, cluster, window, rawRows: raw.rows });
      return (await readsCollapsedRows(stage, session.query)) ? BEHIND_A_QUERY : undefined;
    }),
  );
  if (!evidence && failure === undefined) return raw;
  const unread: Erasures = {
    meaning: 'unknown',
    rows: 0,
    notes: [`The logs could not be read: ${failure?.replace(/\.$/, '')}.`],
    statements: [],
  };
  return { ...raw, erased: evidence ?? unread };
}
