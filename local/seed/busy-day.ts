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

/** The table holds only this day, so MySQL would read it whole even with an index on its time. */
export async function seedBooks({ mysql }: Shop, table: string, orders: number): Promise<void> {
  const admin = await connectMysql(mysql);
  await admin.query(`
    ALTER INSTANCE DISABLE INNODB REDO_LOG;
    CREATE TABLE ${table} (id BIGINT PRIMARY KEY, at DATETIME NOT NULL, amount DECIMAL(12, 2) NOT NULL);
    SET cte_max_recursion_depth = ${BATCH};
    CREATE TEMPORARY TABLE batch (n INT PRIMARY KEY)
      WITH RECURSIVE counter (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter WHERE n < ${BATCH - 1}) SELECT n FROM counter`);
  for (let first = 0; first < orders; first += BATCH) {
    const id = `(n + ${first})`;
    await admin.query(`INSERT INTO ${table} SELECT ${id}, TIMESTAMP '${DAY} 00:00:00' + INTERVAL ${id} * 86400 DIV ${orders} SECOND,
      (500 + ${id} * 7919 % 20000) * 0.01 FROM batch`);
  }
  // Otherwise MySQL would still be writing pages while it is timed.
  await admin.query(`FLUSH TABLES ${table} FOR EXPORT; UNLOCK TABLES; ANALYZE TABLE ${table}`);
  await admin.end();
}

export async function seedWarehouse(shop: Shop, table: string, orders: number, faults: Faults = {}): Promise<void> {
  const client = connectClickHouse(shop.clickhouse);
  await createOrderTable(client, table, 'ReplacingMergeTree');
  await client.command({
    query: `INSERT INTO ${table} SELECT number AS id, toDateTime('${DAY}', 'UTC') + intDiv(id * 86400, ${orders}),
      toDecimal64(500 + id * 7919 % 20000 + (${faults.changed ?? 0}), 2) / 100 FROM numbers(${orders}) WHERE NOT (${faults.missing ?? 0})`,
  });
  await client.close();
}

/** Writes a configuration, and returns the arguments with which Node reconciles the day. */
export function tieoutCommand(shop: Shop, books: string, warehouse: string, settings: { key?: string }): string[] {
  const stage = { time: 'at', amount: 'amount', ...settings };
  const config = {
    sources: {
      shop: { type: 'mysql', url: shop.mysql.url, password: MYSQL_PASSWORD },
      warehouse: { type: 'clickhouse', url: shop.clickhouse.url },
    },
    pipelines: {
      [warehouse]: {
        business: { source: 'shop', table: books, ...stage },
        aggregate: { source: 'warehouse', table: warehouse, ...stage },
      },
    },
  };
  const file = join(mkdtempSync(join(shop.folder, 'run-')), 'tieout.yaml');
  writeFileSync(file, stringify(config));
  return [join(repositoryRoot, 'dist/cli.js'), 'run', '--config', file, '--date', DAY, '--json', '--no-page'];
}
