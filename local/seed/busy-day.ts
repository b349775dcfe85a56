// The benchmarks' day: the same millions of orders in MySQL and in ClickHouse, generated inside each server.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { repositoryRoot } from '../install/folder.ts';
import { type ClickHouseAddress, connectClickHouse, startClickHouse } from '../servers/clickhouse.ts';
import { connectMysql, MYSQL_PASSWORD, type MysqlAddress, startMysql } from '../servers/mysql.ts';
import { makeDataFolder } from '../servers/process.ts';
import { createOrderTable } from './clickhouse.ts';

export const DAY = '2026-08-14';
export const ORDERS = 3_600_000;
const BATCH = 100_000;

export interface Shop {
  mysql: MysqlAddress;
  clickhouse: ClickHouseAddress;
  /** For configurations and reports. */
  folder: string;
}

/** Which orders the warehouse lacks, and which it shows a cent too high, as conditions on `id`. */
export interface Faults {
  missing?: string;
  changed?: string;
}

/** The servers are its own, and everything that they and the runs wrote is removed afterwards. */
export async function withShop<Result>(work: (shop: Shop) => Promise<Result>): Promise<Result> {
  const flags = ['--innodb-buffer-pool-size=3G', '--innodb-doublewrite=OFF'];
  const [mysql, clickhouse] = await Promise.all([startMysql(flags), startClickHouse()]);
  const folder = makeDataFolder('bench');
  try {
    return await work({ mysql: mysql.address, clickhouse: clickhouse.address, folder });
  } finally {
    rmSync(folder, { recursive: true });
    await Promise.all([mysql.stop(), clickhouse.stop()]);
  }
}

/** A further column: its type and its value in MySQL, and in ClickHouse. A value is an expression of `id` and `at`. */
export type ExtraColumn = [name: string, books: [string, string], warehouse: [string, string]];

export interface Seeding {
  day?: string;
  /** The table takes so many orders, from this one on, out of the day's. */
  part?: { first: number; orders: number };
  /** Of the day's first order. */
  firstId?: number;
  columns?: ExtraColumn[];
}

/** The table holds only this day, so MySQL would read it whole even with an index on its time. */
export async function seedBooks({ mysql }: Shop, table: string, orders: number, seeding: Seeding = {}): Promise<void> {
  const { day = DAY, part = { first: 0, orders }, firstId = 0, columns = [] } = seeding;
  const admin = await connectMysql(mysql);
  const types = columns.map(([name, [type]]) => `, ${name} ${type}`).join('');
  const values = columns.map(([, [, value]]) => `, ${value}`).join('');
  await admin.query(`
    ALTER INSTANCE DISABLE INNODB REDO_LOG;
    CREATE TABLE IF NOT EXISTS ${table} (id BIGINT PRIMARY KEY, at DATETIME NOT NULL, amount DECIMAL(12, 2) NOT NULL${types});
    SET cte_max_recursion_depth = ${BATCH};
    CREATE TEMPORARY TABLE batch (n INT PRIMARY KEY)
      WITH RECURSIVE counter (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter WHERE n < ${BATCH - 1}) SELECT n FROM counter`);
  for (let first = part.first, end = first + part.orders; first < end; first += BATCH) {
    const place = `(n + ${first})`;
    await admin.query(`INSERT INTO ${table} SELECT id, at, (500 + id * 7919 % 20000) * 0.01${values} FROM (
      SELECT ${place} + ${firstId} AS id, TIMESTAMP '${day} 00:00:00' + INTERVAL ${place} * 86400 DIV ${orders} SECOND AS at
      FROM batch WHERE n < ${end - first}) AS timed`);
  }
  // Otherwise MySQL would still be writing pages while it is timed.
  await admin.query(`FLUSH TABLES ${table} FOR EXPORT; UNLOCK TABLES; ANALYZE TABLE ${table}`);
  await admin.end();
}

export async function seedWarehouse(
  shop: Shop,
  table: string,
  orders: number,
  seeding: Faults & Seeding = {},
): Promise<void> {
  const { day = DAY, firstId = 0, columns = [], changed = 0, missing = 0 } = seeding;
  const client = connectClickHouse(shop.clickhouse);
  if (firstId === 0) await createOrderTable(client, table, 'ReplacingMergeTree');
  for (const [name, , [type]] of columns)
    await client.command({ query: `ALTER TABLE ${table} ADD COLUMN ${name} ${type}` });
  await client.command({
    query: `INSERT INTO ${table} SELECT number + ${firstId} AS id, toDateTime('${day}', 'UTC') + intDiv(number * 86400, ${orders}) AS at,
      toDecimal64(500 + id * 7919 % 20000 + (${changed}), 2) / 100${columns.map(([, , [, value]]) => `, ${value}`).join('')}
      FROM numbers(${orders}) WHERE NOT (${missing})`,
  });
  await client.close();
}

/** Writes a configuration, and returns the arguments with which Node runs it. `books` may be a pattern. */
export function nightlyCommand(shop: Shop, books: string, warehouse: string, settings: object): string[] {
  const stage = { time: 'at', amount: 'amount', ...settings };
  const config = {
    sources: {
      shop: { type: 'mysql', url: shop.mysql.url, password: MYSQL_PASSWORD },
      warehouse: { type: 'clickhouse', url: shop.clickhouse.url },
    },
    pipelines: {
      [warehouse]: {
        business: { source: 'shop', [books.includes('%') ? 'tables' : 'table']: books, ...stage },
        aggregate: { source: 'warehouse', table: warehouse, ...stage },
      },
    },
  };
  const file = join(mkdtempSync(join(shop.folder, 'run-')), 'tieout.yaml');
  writeFileSync(file, stringify(config, { aliasDuplicateObjects: false }));
  return [join(repositoryRoot, 'dist/cli.js'), 'run', '--config', file, '--json', '--no-page'];
}

/** The same, for the busy day. */
export const tieoutCommand = (...args: Parameters<typeof nightlyCommand>): string[] => [
  ...nightlyCommand(...args),
  '--date',
  DAY,
];
