import type { TableStage } from '../../../model/pipeline.ts';
import type { SqlSession } from '../../sql/session.ts';
import { sumsRows } from '../summing.ts';

const SUMMING_ENGINE = /\w*(Summing|Aggregating)MergeTree/;

/** A query's own sum() forgets a repeat once it is deleted, which an engine's does not, so the search goes on past it. */
const withoutSums = (sql: string): string => sql.replace(/\bsum(Merge)?\(/gi, '(');

/** The engine that adds up a stage's rows, behind any views and Distributed tables. */
export async function summingEngineOf(session: SqlSession, { table, query }: TableStage): Promise<string | null> {
  let engine: string | undefined;
  await sumsRows({ table, query: query && withoutSums(query) }, async (sql) => {
    const rows = await session.query(sql);
    engine ??= SUMMING_ENGINE.exec(rows[0]?.definition ?? '')?.[0];
    return rows.map((row) => ({ ...row, definition: withoutSums(row.definition ?? '') }));
  });
  return engine ?? null;
}
