import type { ClickHouseSource } from '../../config/sources.ts';
import type { Window } from '../../model/window.ts';
import type { SqlSession } from '../sql/session.ts';
import { connectClickHouse } from './connect.ts';
import { dialect, parsedTime, tableList, toColumn } from './dialect.ts';
import { guardFreshness } from './freshness/guard.ts';
import { guardProjections } from './projections.ts';
import { streamClickHouse } from './stream.ts';
import { readsSummedRows } from './summing.ts';
import { inspectTable, prunesBeforeFinal } from './tables.ts';

export async function openClickHouse(source: ClickHouseSource, window: Window): Promise<SqlSession> {
  const link = await connectClickHouse(source);
  const { query, stream, close } = link;
  const { ownRows, vet } = guardProjections(link);
  const { watchReplicas, detour, onFreshReplica } = guardFreshness(link, source.cluster, window);
  return {
    dialect,
    tableList,
    setUp: [],
    parsedTime: (expression, spelling) => parsedTime(expression, spelling, window.timezone),
    ownRows,
    watchReplicas,
    detour,
    describe: async (select) => (await query(`DESCRIBE (${select})`)).map(toColumn),
    query: (sql) => vet(sql).then(() => onFreshReplica(sql, query)),
    stream: (sql, cells, sink) =>
      vet(sql).then(() => onFreshReplica(sql, (pinned) => streamClickHouse(stream, pinned, cells, sink))),
    sumsRows: (stage) => readsSummedRows(link, stage),
    inspect: (name) => inspectTable(link, name),
    prunesBeforeFinal: (name) => prunesBeforeFinal(link, name),
    close,
  };
}
