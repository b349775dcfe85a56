import type { ClickHouseSource } from '../../config/sources.ts';
import type { SqlSession } from '../sql/session.ts';
import { connectClickHouse } from './connect.ts';
import { dialect, toColumn } from './dialect.ts';
import { prunesBeforeFinal } from './pruning.ts';
import { streamClickHouse } from './stream.ts';
import { sumsRows } from './summing.ts';
import { inspectTable } from './tables.ts';

export async function openClickHouse(source: ClickHouseSource): Promise<SqlSession> {
  const { query, stream, close } = await connectClickHouse(source);
  const session: SqlSession = {
    dialect,
    setUp: [],
    describe: async (select) => (await query(`DESCRIBE (${select})`)).map(toColumn),
    query,
    scan: (sql, columns, sink) => streamClickHouse(stream, sql, columns, sink),
    sumsRows: (stage) => sumsRows(stage, query),
    inspect: (name) => inspectTable(name, query),
    prunesBeforeFinal: (name) => prunesBeforeFinal(session, name),
    close,
  };
  return session;
}
