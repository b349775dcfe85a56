import mysql from 'mysql2/promise';
import { nameParts } from '../sql/names.ts';
import type { SqlSession } from '../sql/session.ts';
import type { Catalogue, TableListing } from './catalogue.ts';

async function account(session: SqlSession): Promise<string> {
  const [row] = await session.query('SELECT CURRENT_USER() AS account');
  const [, user = '', host = ''] = /^(.*)@(.*)$/s.exec(row?.account ?? '') ?? [];
  return `${mysql.escape(user)}@${mysql.escape(host)}`;
}

async function list(session: SqlSession, table: string): Promise<TableListing> {
  const [name, database] = nameParts(table).reverse();
  const whereTable = `WHERE TABLE_SCHEMA = ${database ? mysql.escape(database) : 'DATABASE()'} AND TABLE_NAME = ${mysql.escape(name)}`;
  const columns = await session.query(
    `SELECT COLUMN_NAME AS name, COLUMN_COMMENT AS comment FROM information_schema.COLUMNS ${whereTable} ORDER BY ORDINAL_POSITION`,
  );
  const parts = await session.query(
    `SELECT INDEX_NAME AS owner, COLUMN_NAME AS name, IF(NON_UNIQUE, 'index', 'unique') AS kind
    FROM information_schema.STATISTICS ${whereTable} ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX`,
  );
  const [partitioning] = await session.query(
    `SELECT PARTITION_EXPRESSION AS expression FROM information_schema.PARTITIONS ${whereTable} AND PARTITION_METHOD LIKE 'RANGE%' LIMIT 1`,
  );
  const [kind] = await session.query(`SELECT TABLE_TYPE AS type FROM information_schema.TABLES ${whereTable}`);

  const indexesOf = (rows: typeof parts): string[][] =>
    [...new Set(rows.map(({ owner }) => owner))].map((index) =>
      rows.filter(({ owner }) => owner === index).map((part) => part.name ?? ''),
    );
  const listed = columns.map((column) => ({ name: column.name ?? '', comment: column.comment ?? '' }));
  const partitionedBy = listed.filter((column) =>
    partitioning?.expression?.includes(session.dialect.quote(column.name)),
  );
  return {
    columns: listed,
    uniqueKeys: indexesOf(parts.filter((part) => part.kind === 'unique')),
    indexes: kind?.type === 'VIEW' ? undefined : [...indexesOf(parts), partitionedBy.map((column) => column.name)],
  };
}

async function readsWholeTable(session: SqlSession, select: string): Promise<boolean> {
  const steps = await session.query(`EXPLAIN FORMAT=TRADITIONAL ${select}`);
  // A name in angle brackets is the result of another step.
  return steps.some(
    ({ table, type, possible_keys }) => !table?.startsWith('<') && /^(ALL|index)$/.test(type ?? '') && !possible_keys,
  );
}

export const mysqlCatalogue: Catalogue = { account, list, readsWholeTable };
