import pg from 'pg';
import { quoteTable } from '../sql/names.ts';
import type { SqlSession } from '../sql/session.ts';
import type { Catalogue, TableListing } from './catalogue.ts';

async function account(session: SqlSession): Promise<string> {
  const [row] = await session.query('SELECT quote_ident(current_user) AS account');
  return row?.account ?? '';
}

/** The names of a list of column numbers, as JSON. An expression has the number 0, and no name. */
const namesOf = (numbers: string, relation: string): string =>
  `(SELECT json_agg(coalesce(attname, '') ORDER BY place)::text
  FROM unnest(${numbers}) WITH ORDINALITY AS part(number, place)
  LEFT JOIN pg_attribute ON attrelid = ${relation} AND attnum = number)`;

async function list(session: SqlSession, table: string): Promise<TableListing> {
  const relation = `${pg.escapeLiteral(quoteTable(table, session.dialect))}::regclass`;
  const columns = await session.query(
    `SELECT attname AS name, col_description(attrelid, attnum) AS comment FROM pg_attribute
    WHERE attrelid = ${relation} AND attnum > 0 AND NOT attisdropped AND has_column_privilege(attrelid, attnum, 'SELECT')
    ORDER BY attnum`,
  );
  const indexes = await session.query(
    `SELECT ${namesOf('(indkey::int2[])[:indnkeyatts - 1]', relation)} AS names, (indisunique AND indpred IS NULL)::text AS is_unique
    FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid JOIN pg_am ON pg_am.oid = relam
    WHERE indrelid = ${relation} AND indisvalid AND amname <> 'hash' ORDER BY indisprimary DESC, relname`,
  );
  const partitionings = await session.query(
    `SELECT ${namesOf('partattrs::int2[]', relation)} AS names FROM pg_partitioned_table WHERE partrelid = ${relation} AND partstrat = 'r'`,
  );
  const [kind] = await session.query(`SELECT relkind::text AS letter FROM pg_class WHERE oid = ${relation}`);
  const names = (row: (typeof indexes)[number]): string[] => JSON.parse(row.names ?? '[]');
  return {
    columns: columns.map(({ name, comment }) => ({ name: name ?? '', comment: comment ?? '' })),
    uniqueKeys: indexes.filter((index) => index.is_unique === 'true').map(names),
    indexes: /[vf]/.test(kind?.letter ?? '') ? undefined : [...indexes, ...partitionings].map(names),
  };
}

async function readsWholeTable(session: SqlSession, select: string): Promise<boolean> {
  // Otherwise a table that is small today would be read whole although it has an index.
  await session.query('SET LOCAL enable_seqscan = off');
  const plan = await session.query(`EXPLAIN (COSTS OFF) ${select}`);
  return plan.some((line) => /^\s*Filter: .* >= .* < /.test(line['QUERY PLAN'] ?? ''));
}

export const postgresCatalogue: Catalogue = { account, list, readsWholeTable };
