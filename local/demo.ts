// Sends yesterday's orders through a healthy pipeline and through one that replays batches, then runs the real job.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { terminalProgress } from '../lambda/commands/terminal.ts';
import { chooseWindows, type Window } from '../lambda/model/window.ts';
import { run } from '../lambda/run/run.ts';
import { localFolder, MissingPrerequisite } from './install/folder.ts';
import { backdatePartLog, createOrderTable, insertRows } from './seed/clickhouse.ts';
import { consumeRows, createTopic, produceRows } from './seed/kafka.ts';
import { inBatches, makeOrders, type Order } from './seed/orders.ts';
import { type ClickHouseAddress, connectClickHouse, startClickHouse } from './servers/clickhouse.ts';
import { connectKafka, type KafkaAddress, startKafka } from './servers/kafka.ts';
import { connectPostgres, type PostgresAddress, startPglite } from './servers/postgres.ts';
import type { Running } from './servers/process.ts';

const TIMEZONE = 'Asia/Shanghai';
const ORDERS = 5000;
const BATCH_SIZE = 130;
const REPLAYED_BATCHES: Record<string, number[]> = { healthy: [], replaying: [7, 19, 31] };

async function startKafkaIfPossible(): Promise<Running<KafkaAddress> | undefined> {
  try {
    return await startKafka();
  } catch (error) {
    if (!(error instanceof MissingPrerequisite)) throw error;
    console.log(`The Kafka stage is left out: ${error.message}`);
    return undefined;
  }
}

async function writeBooks(address: PostgresAddress, orders: Order[]): Promise<void> {
  const client = await connectPostgres(address);
  await client.query(
    'CREATE TABLE orders (id bigint PRIMARY KEY, at timestamptz NOT NULL, amount numeric(12, 2) NOT NULL)',
  );
  await client.query('INSERT INTO orders SELECT * FROM json_populate_recordset(NULL::orders, $1)', [
    JSON.stringify(orders),
  ]);
  await client.end();
}

async function throughKafka(address: KafkaAddress, orders: Order[]): Promise<Order[]> {
  const kafka = connectKafka(address);
  await createTopic(kafka, 'orders', 3);
  await produceRows(kafka, 'orders', orders);
  return consumeRows(kafka, 'orders', orders.length);
}

async function sink(address: ClickHouseAddress, orders: Order[], day: Window): Promise<void> {
  const client = connectClickHouse(address);
  for (const [table, replayed] of Object.entries(REPLAYED_BATCHES)) {
    await createOrderTable(client, table, 'SummingMergeTree(amount)');
    for (const [index, batch] of inBatches(orders, BATCH_SIZE).entries()) {
      await insertRows(client, table, batch);
      if (replayed.includes(index)) await insertRows(client, table, batch);
    }
    await backdatePartLog(client, table, (day.from + day.to) / 2);
  }
  await client.close();
}

function writeConfig(books: PostgresAddress, warehouse: ClickHouseAddress, bus: KafkaAddress | undefined): string {
  const columns = { time: 'at', key: 'id', amount: 'amount' };
  const pipeline = (table: string): object => ({
    business: { source: 'shop', table: 'orders', ...columns },
    ...(bus && { kafka: { source: 'bus', topics: ['orders'] }, partLog: { source: 'warehouse', tables: [table] } }),
    aggregate: { source: 'warehouse', table, ...columns },
  });
  const config = {
    timezone: TIMEZONE,
    sources: {
      shop: { type: 'postgres', url: books.url },
      warehouse: { type: 'clickhouse', url: warehouse.url },
      ...(bus && { bus: { type: 'kafka', brokers: [bus.broker] } }),
    },
    pipelines: Object.fromEntries(Object.keys(REPLAYED_BATCHES).map((table) => [table, pipeline(table)])),
  };
  const folder = join(localFolder, 'demo');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'tieout.yaml'), stringify(config));
  return join(folder, 'tieout.yaml');
}

console.log('Starting the servers…');
const [warehouse, books, bus] = await Promise.all([startClickHouse(), startPglite(), startKafkaIfPossible()]);
try {
  const scheduledAt = Date.now();
  const [day] = chooseWindows({}, scheduledAt, TIMEZONE) as [Window];
  const orders = makeOrders(ORDERS, day);
  console.log(`Sending ${ORDERS} orders of ${day.date} through two pipelines; one writes three batches twice…`);
  await writeBooks(books.address, orders);
  await sink(warehouse.address, bus ? await throughKafka(bus.address, orders) : orders, day);

  const configFile = writeConfig(books.address, warehouse.address, bus?.address);
  const outcomes = await run({ configFile, scheduledAt, variables: {}, progress: terminalProgress({ json: false }) });
  const result = outcomes.map(({ report, failures }) => failures[0] ?? report.verdict).join(', ');
  if (result !== 'pass, fail') throw new Error(`the demo should end in "pass, fail", but ended in "${result}"`);
} finally {
  await Promise.all([warehouse.stop(), books.stop(), bus?.stop()]);
}
