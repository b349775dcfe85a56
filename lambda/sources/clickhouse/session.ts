import type { ClickHouseSource } from '../../config/sources.ts';
import type { Window } from '../../model/window.ts';
import type { SqlSession } from '../sql/session.ts';
import { connectClickHouse } from './connect.ts';
import { dialect, parsedTime, toColumn } from './dialect.ts';
import { guardProjections } from './projections.ts';
import { streamClickHouse } from './stream.ts';
import { readsSummedRows } from './summing.ts';
import { inspectTable, prunesBeforeFinal } from './tables.ts';

export async function openClickHouse(source: ClickHouseSource, window: Window): Promise<SqlSession> {
  const link = await connectClickHouse(source);
  const { query, stream, close } = link;
  const { ownRows, vet } = guardProjections(link);
  return {
    dialect,
    setUp: [],
    parsedTime: (expression, spelling) => parsedTime(expression, spelling, window.timezone),
    ownRows,
    describe: async (select) => (await query(`DESCRIBE (${select})`)).map(toColumn),
    query: (sql) => vet(sql).then(() => query(sql)),
    stream: (sql, columns, sink) => vet(sql).then(() => streamClickHouse(stream, sql, columns, sink)),
    sumsRows: (stage) => readsSummedRows(link, stage),
    inspect: (name) => inspectTable(link, name),
    prunesBeforeFinal: (name) => prunesBeforeFinal(link, name),
    close,
  };
}
