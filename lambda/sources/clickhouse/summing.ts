import type { SqlSession } from '../sql/session.ts';
import { splitTableName, stringLiteral } from './dialect.ts';
import { COLLAPSING_ENGINE } from './system/storage.ts';

type Query = SqlSession['query'];
type Stage = { table?: string; query?: string };

const MOST_HOPS = 4;
const SUMS = /(Summing|Aggregating)MergeTree|\bsum(Merge)?\(/i;
const COLLAPSES = new RegExp(`(${COLLAPSING_ENGINE.source})MergeTree`);
const NAMED_TABLE = /(?:\b(?:FROM|JOIN|TO)\s+|^Distributed\('[^']*', )((?:[\p{L}\d_.]|`[^`]+`|"[^"]+"|'[^']+')+)/giu;

/** Whether SQL shows the sign, or names a table that does. A materialized view's own SELECT says nothing of its table. */
async function leadsTo(sign: RegExp, sql: string, query: Query, hops: number): Promise<boolean> {
  const text = sql.startsWith('CREATE MATERIALIZED VIEW') ? (sql.split(/\bAS\s+\(?(?:SELECT|WITH)\b/)[0] ?? '') : sql;
  if (sign.test(text)) return true;
  if (hops === MOST_HOPS) return false;
  for (const [, name = ''] of text.matchAll(NAMED_TABLE)) {
    if (await tableLeadsTo(sign, name.replaceAll("'", '`'), query, hops + 1)) return true;
  }
  return false;
}

async function tableLeadsTo(sign: RegExp, name: string, query: Query, hops: number): Promise<boolean> {
  const { database, table } = splitTableName(name);
  const [found] = await query(
    `SELECT if(engine LIKE '%View', create_table_query, engine_full) AS definition FROM system.tables
WHERE database = ${database} AND name = ${stringLiteral(table)}`,
  );
  // A Distributed table gives the database and the table as two arguments.
  const definition = found?.definition?.replace(/^(Distributed\('[^']*', '[^']+'), '/, "$1.'");
  return definition !== undefined && leadsTo(sign, definition, query, hops);
}

const stageLeadsTo = (sign: RegExp, stage: Stage, query: Query): Promise<boolean> =>
  stage.table ? tableLeadsTo(sign, stage.table, query, 0) : leadsTo(sign, stage.query ?? '', query, 0);

export const sumsRows = (stage: Stage, query: Query): Promise<boolean> => stageLeadsTo(SUMS, stage, query);

export const readsCollapsedRows = (stage: Stage, query: Query): Promise<boolean> =>
  stageLeadsTo(COLLAPSES, stage, query);
