import { ClickHouseError } from '@clickhouse/client';
import { quoteTable } from '../sql/names.ts';
import type { Relation, SqlSession } from '../sql/session.ts';
import { dialect, splitTableName, stringLiteral } from './dialect.ts';
import { COLLAPSING_ENGINE, distributedTarget, findStorage } from './system/storage.ts';

const ILLEGAL_FINAL = '181';
const FORWARDING_ENGINE = /^(Distributed|MaterializedView|Merge|Buffer|Alias)$/;
const SIGN_COLUMN = /^\w*CollapsingMergeTree\((?:'[^']*', )*(`[^`]+`|[^,)]+)/;
const ORDERED_TYPE = /^(U?Int\d+|String|Date\w*)\b/;

// A column with such a default differs between a row and its replay.
const SET_AT_INSERT = /\b(now|now64|today|rand\w*|generate\w+)\(/;

const SKIPS_SHARDS = /\bskip_unavailable_shards = '?(1|true)/i;

type Query = SqlSession['query'];

/** A table's own skip_unavailable_shards outranks a statement's 0, so its shards are asked in another way. */
async function requireEveryShard(name: string, definition: string, query: Query): Promise<void> {
  const [cluster] = distributedTarget(definition) ?? [];
  if (!cluster || !SKIPS_SHARDS.test(definition)) return;
  await query(`SELECT * FROM cluster(${stringLiteral(cluster)}, view(SELECT 1))`).catch((cause) => {
    throw new Error(`${name} has skip_unavailable_shards = 1, and not every shard could be reached`, { cause });
  });
}

async function hasFinal(engine: string, quotedName: string, query: Query): Promise<boolean> {
  if (!FORWARDING_ENGINE.test(engine)) return COLLAPSING_ENGINE.test(engine);
  try {
    // Only the table behind it knows.
    await query(`SELECT 1 FROM ${quotedName} FINAL WHERE 0`);
    return true;
  } catch (error) {
    if (error instanceof ClickHouseError && error.code === ILLEGAL_FINAL) return false;
    throw error;
  }
}

export async function inspectTable(name: string, query: Query): Promise<Relation> {
  const { database, table } = splitTableName(name);
  const [found] = await query(
    `SELECT engine, engine_full, sorting_key, partition_key, as_select FROM system.tables WHERE database = ${database} AND name = ${stringLiteral(table)}`,
  );
  if (!found?.engine) throw new Error(`${name} is not in system.tables, so whether it needs FINAL is unknown`);
  await requireEveryShard(name, found.engine_full ?? '', query);
  const columns = await query(
    `SELECT name, type, default_kind, default_expression FROM system.columns WHERE database = ${database} AND table = ${stringLiteral(table)}`,
  );
  const sortingKey = found.sorting_key?.split(', ') ?? [];
  const leading = columns.find((column) => column.name === sortingKey[0] && ORDERED_TYPE.test(column.type ?? ''));
  // The table behind a Merge or a Buffer table cannot be seen, nor one that this user has no grant on.
  const [stored] = FORWARDING_ENGINE.test(found.engine)
    ? await findStorage({ query }, [name]).catch(() => [])
    : [{ engine: found.engine, definition: found.engine_full ?? '' }];
  return {
    engine: stored?.engine,
    signColumn: SIGN_COLUMN.exec(stored?.definition ?? '')?.[1],
    hasFinal: await hasFinal(found.engine, quoteTable(name, dialect), query),
    sortingKey,
    leadingColumn: found.partition_key ? (leading?.name ?? undefined) : undefined,
    viewQuery: found.engine === 'View' ? (found.as_select ?? '') : undefined,
    sentColumns: columns
      .filter(
        ({ default_kind: kind, default_expression: value }) =>
          !kind || (kind === 'DEFAULT' && !SET_AT_INSERT.test(value ?? '')),
      )
      .map((column) => column.name ?? ''),
  };
}
