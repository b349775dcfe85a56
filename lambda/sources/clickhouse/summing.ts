import type { TableStage } from '../../model/pipeline.ts';
import type { Queryable } from '../sql/session.ts';
import { ofTable } from './dialect.ts';
import { COLLAPSING_ENGINE } from './system/storage.ts';

// Follows a stage's SQL through views and Distributed tables, to tell whether its rows are added up or collapsed.

type Origin = Pick<TableStage, 'table' | 'query'>;

const MOST_HOPS = 4;
const SUMMING_ENGINE = /\w*(Summing|Aggregating)MergeTree/;
const SUMS = new RegExp(`${SUMMING_ENGINE.source}|\\bsum(Merge)?\\(`, 'i');
const COLLAPSES = new RegExp(`(${COLLAPSING_ENGINE.source})MergeTree`);
const NAMED_TABLE = /(?:\b(?:FROM|JOIN|TO)\s+|^Distributed\('[^']*', )((?:[\p{L}\d_.]|`[^`]+`|"[^"]+"|'[^']+')+)/giu;

async function definitionOf(session: Queryable, name: string): Promise<string> {
  const [found] = await session.query(
    `SELECT if(engine LIKE '%View', create_table_query, engine_full) AS definition FROM system.tables WHERE ${ofTable(name)}`,
  );
  // A Distributed table gives the database and the table as two arguments.
  return found?.definition?.replace(/^(Distributed\('[^']*', '[^']+'), '/, "$1.'") ?? '';
}

/** The first text that shows the sign, in the SQL or in a table that it names. */
async function search(session: Queryable, sign: RegExp, { table, query }: Origin, hops = 0): Promise<string | null> {
  const sql = table ? await definitionOf(session, table) : (query ?? '');
  // A materialized view's own SELECT says nothing of its table.
  const text = sql.startsWith('CREATE MATERIALIZED VIEW') ? (sql.split(/\bAS\s+\(?(?:SELECT|WITH)\b/)[0] ?? '') : sql;
  let found = sign.exec(text)?.[0] ?? null;
  for (const [, name = ''] of hops < MOST_HOPS ? text.matchAll(NAMED_TABLE) : []) {
    found ??= await search(session, sign, { table: name.replaceAll("'", '`') }, hops + 1);
  }
  return found;
}

export const readsSummedRows = async (session: Queryable, stage: Origin): Promise<boolean> =>
  (await search(session, SUMS, stage)) !== null;

export const readsCollapsedRows = async (session: Queryable, stage: Origin): Promise<boolean> =>
  (await search(session, COLLAPSES, stage)) !== null;

/** A query's own sum() forgets a repeat once it is deleted, which an engine's does not, so the search goes on past it. */
export const summingEngineOf = (session: Queryable, stage: Origin): Promise<string | null> =>
  search(session, SUMMING_ENGINE, stage);
