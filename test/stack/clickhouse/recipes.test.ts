// Runs the blocks of docs/recipes.md as they are printed. Their names are fixed, so every server is this file's own.
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { run } from '../../../lambda/run/run.ts';
import { insertRows } from '../../../local/seed/clickhouse.ts';
import { createTopic, produceRows } from '../../../local/seed/kafka.ts';
import { CLICKHOUSE_PASSWORD } from '../../../local/servers/clickhouse.ts';
import { askConnect, BINLOG_FLAGS, startConnect } from '../../../local/servers/debezium.ts';
import { connectKafka, startKafka } from '../../../local/servers/kafka.ts';
import { MYSQL_PASSWORD, runAsRoot, startMysql } from '../../../local/servers/mysql.ts';
import { connectPostgres, POSTGRES_PASSWORD, startPostgres } from '../../../local/servers/postgres.ts';
import { LOOPBACK } from '../../../local/servers/process.ts';
import { REPLICATED_CLUSTER } from '../../../local/servers/replicated.ts';
import { examineFile, failures } from '../../support/doctor.ts';
import { lastHour, liveReplicas, recentOrders } from '../../support/live-replicas.ts';
import { rowsOf } from '../../support/repair.ts';
import { causeIds } from '../../support/topics.ts';
import { scratchFolder, VERSION, verdicts } from '../../support/world.ts';

const page = readFileSync(join(import.meta.dirname, '../../../docs/recipes.md'), 'utf8');
// A Replicated database named `default`, in a replica group, is what makes the cluster all_groups.default.
const AS_IN_THE_CLOUD = `<default_database>analytics</default_database><replica_group_name>main</replica_group_name>
  <allow_zookeeper_write>true</allow_zookeeper_write>`;
const [broker, mysql, pair] = await Promise.all([
  startKafka(),
  startMysql(BINLOG_FLAGS),
  liveReplicas({ extraConfig: AS_IN_THE_CLOUD }),
]);
afterAll(() => Promise.all([broker.stop(), mysql.stop()]));
const [first, second] = pair.replicas;
const kafka = connectKafka(broker.address);
const inShop = (statements) => runAsRoot(mysql.address, `SET time_zone = '+00:00'; ${statements}`);
const withLogin = (url, user, password) => url.replace(/\/\/(\w+@)?/, `//${user}:${encodeURIComponent(password)}@`);

// The configured users can be granted nothing more.
await pair.everywhere(
  `CREATE USER reader IDENTIFIED BY '${CLICKHOUSE_PASSWORD}' SETTINGS readonly = 2`,
  'GRANT SELECT ON analytics.*, SELECT ON system.* TO reader',
  `GRANT ${VERSION === '24.8' ? 'REMOTE, CREATE TEMPORARY TABLE ON *.*' : 'READ ON REMOTE'} TO reader`,
);
const variables = {
  SHOP_URL: withLogin(mysql.address.url, 'recon', MYSQL_PASSWORD),
  WAREHOUSE_URL: `${withLogin(first.source.url, 'reader', CLICKHOUSE_PASSWORD)}/analytics`,
  BROKER: broker.address.broker,
  TIEOUT_USER: 'reader',
  CLUSTER: REPLICATED_CLUSTER,
  MYSQL_HOST: LOOPBACK,
  MYSQL_PORT: new URL(mysql.address.url).port,
  DEBEZIUM_PASSWORD: MYSQL_PASSWORD,
};

function recipe(heading, more = {}) {
  const section = page.split(/^## /m).find((text) => text.startsWith(heading));
  const block = (language) => section.split(`\`\`\`${language}\n`)[1].split('```')[0];
  const filled = (language) => block(language).replace(/\$\{(\w+)\}/g, (_, name) => variables[name]);
  const options = { configFile: join(scratchFolder(), 'tieout.yaml'), variables: { ...variables, ...more } };
  writeFileSync(options.configFile, block('yaml'));
  async function reconcile() {
    const window = lastHour();
    await pair.everywhere('SYSTEM FLUSH LOGS');
    const [{ report }] = await run({ ...options, ...window, scheduledAt: 0, page: false });
    return report;
  }
  return {
    json: () => JSON.parse(filled('json')),
    statements: () => filled('sql').split(';').slice(0, -1),
    reconcile,
    async expectHealthy() {
      const { verdict, checks, errors } = await reconcile();
      expect(verdict, JSON.stringify([checks, errors])).toBe('pass');
      expect(failures(await examineFile(options.configFile, options))).toEqual([]);
    },
  };
}

const COLUMNS = "id UInt64, paid_at DateTime('UTC'), amount Decimal(18, 2)";
const orders = recentOrders(100, '5.00').map((order) => ({ ...order, paid_at: order.at.slice(0, 19) }));
const values = (rows) => rows.map(({ id, paid_at, amount }) => `(${id}, '${paid_at}', ${amount})`).join(', ');
const booked = (table, type = 'timestamp') =>
  `CREATE TABLE ${table} (id bigint PRIMARY KEY, paid_at ${type}, amount decimal(18, 2));
  INSERT INTO ${table} VALUES ${values(orders)}`;

test('Debezium: updates and deletes across binlog files pass, and updates that it never saw fail', async ({ skip }) => {
  skip(VERSION === '24.8', 'its Kafka engine cannot read Kafka 4');
  const { json, statements, reconcile, expectHealthy } = recipe('Debezium');
  const connect = await startConnect([variables.BROKER]);
  onTestFinished(connect.stop);
  await inShop(`${booked('orders')}; CREATE USER debezium IDENTIFIED BY '${MYSQL_PASSWORD}';
    GRANT SELECT, RELOAD, SHOW DATABASES, LOCK TABLES, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO debezium`);
  await createTopic(kafka, 'cdc.shop.orders', 1);
  await askConnect(connect.address, 'PUT', '/connectors/shop/config', json());
  await first.run(...statements());
  const arrived = (totals) =>
    expect
      .poll(() => rowsOf('SELECT count(), sum(amount) FROM orders FINAL', first.client), { timeout: 120_000 })
      .toEqual([totals]);
  await arrived(['100', '500']);
  await inShop(`UPDATE orders SET amount = 6 WHERE id <= 20; FLUSH BINARY LOGS;
    UPDATE orders SET amount = 7 WHERE id <= 10; DELETE FROM orders WHERE id > 90`);
  await arrived(['90', '480']);
  const committed = 'SELECT sum(num_commits) > 1 FROM system.kafka_consumers';
  await expect.poll(() => rowsOf(committed, first.client), { timeout: 60_000 }).toEqual([['1']]);
  await expectHealthy();

  await inShop('SET sql_log_bin = 0; UPDATE orders SET amount = 9 WHERE id BETWEEN 31 AND 40');
  const report = await reconcile();
  expect(verdicts(report)).toEqual({ deviation: 'fail', duplicates: 'pass', ingestion: 'pass' });
  expect(report.bridge).toMatchObject([{ changed: { amount: '-40.00' } }]);
});

test('PeerDB: an update and a delete that carries only its key pass, and deletes that never came fail', async () => {
  const postgres = await startPostgres();
  const shop = await connectPostgres(postgres.address);
  onTestFinished(() => shop.end().then(postgres.stop));
  const { reconcile, expectHealthy } = recipe('PeerDB', {
    SHOP_URL: withLogin(postgres.address.url, 'recon', POSTGRES_PASSWORD),
  });
  await shop.query(
    `${booked('invoices')}; UPDATE invoices SET amount = 8 WHERE id = 1; DELETE FROM invoices WHERE id = 2`,
  );
  await first.run(
    `CREATE TABLE public_invoices (id Int64, paid_at DateTime64(6), amount Decimal(18, 2),
      _peerdb_synced_at DateTime64(9) DEFAULT now64(), _peerdb_is_deleted UInt8, _peerdb_version UInt64)
    ENGINE = ReplacingMergeTree(_peerdb_version) PRIMARY KEY (id) ORDER BY (id)`,
    `INSERT INTO public_invoices (id, paid_at, amount) VALUES ${values(orders)}`,
    `INSERT INTO public_invoices (id, paid_at, amount, _peerdb_is_deleted, _peerdb_version)
    VALUES (1, '${orders[0].paid_at}', 8, 0, 1786708800000000000), (2, 0, 0, 1, 1786708800000000001)`,
  );
  await expectHealthy();

  await shop.query('DELETE FROM invoices WHERE id > 90');
  expect(await reconcile()).toMatchObject({ verdict: 'fail', bridge: [{ extra: { rows: 10 } }] });
});

test('a roll-up: it passes, and a replay that the rows have merged away still fails', async () => {
  const { statements, reconcile, expectHealthy } = recipe('A roll-up');
  await inShop(booked('sales'));
  await first.run(...statements(), `INSERT INTO sales VALUES ${values(orders)}`);
  await expectHealthy();

  await first.run(`INSERT INTO sales VALUES ${values(orders.slice(90))}`, 'OPTIMIZE TABLE sales FINAL');
  const report = await reconcile();
  expect([report.verdict, ...causeIds(report)]).toEqual(['fail', 'summing-amplification']);
});

test('columns, measures and slices: they pass, and a wrong status, tax or shop each fails', async () => {
  const { statements, reconcile, expectHealthy } = recipe('Columns');
  await inShop(`${booked('receipts')};
    ALTER TABLE receipts ADD tax decimal(9, 2) DEFAULT 0.5, ADD status varchar(9) DEFAULT 'paid', ADD shop varchar(9);
    UPDATE receipts SET shop = IF(id <= 10, 'kiosk', 'mall')`);
  await first.run(
    ...statements(),
    `INSERT INTO receipts SELECT *, 0.5, 'paid', if(id <= 10, 'kiosk', 'mall')
    FROM values('${COLUMNS.replaceAll("'", "''")}', ${values(orders)})`,
  );
  await expectHealthy();

  await inShop("UPDATE receipts SET status = 'refunded' WHERE id > 98");
  expect(await reconcile()).toMatchObject({ verdict: 'fail', comparison: { columns: [{ keys: 2 }, { keys: 0 }] } });
  await inShop("UPDATE receipts SET status = 'paid', tax = 0.6");
  expect(await reconcile()).toMatchObject({ verdict: 'fail', comparison: { differingKeys: 0 } });
  // One key in a hundred is within differingKeys, but it is a tenth of its shop.
  await inShop("UPDATE receipts SET tax = 0.5, shop = IF(id = 1, 'mall', shop)");
  const { verdict, slices } = await reconcile();
  expect([verdict, ...slices.map(({ value }) => value).sort()]).toEqual(['fail', 'kiosk', 'mall']);
});

test('shards: they pass, and the orders of a new one that is not copied fail', async () => {
  const { reconcile, expectHealthy } = recipe('Shards', { WEST_URL: variables.SHOP_URL.replace('/shop', '/west') });
  const shard = (
    table,
    rows,
  ) => `CREATE TABLE ${table} (id bigint PRIMARY KEY, paid_at timestamp, amount decimal(18, 2));
    INSERT INTO ${table} VALUES ${values(rows)}`;
  const tables = ['shop.t_order_0', 'shop.t_order_1', 'west.t_order_0', 'west.t_order_1'];
  await inShop(`CREATE DATABASE west; GRANT SELECT ON west.* TO recon;
    ${tables.map((table, index) => shard(table, orders.slice(20 * index, 20 * index + 20))).join('; ')}`);
  await first.run(
    `CREATE TABLE all_orders (${COLUMNS}) ENGINE = MergeTree ORDER BY paid_at`,
    `INSERT INTO all_orders VALUES ${values(orders.slice(0, 80))}`,
  );
  await expectHealthy();

  await inShop(shard('west.t_order_2', orders.slice(80)));
  expect(await reconcile()).toMatchObject({ verdict: 'fail', bridge: [{ missing: { rows: 20 } }] });
});

/** Both replicas take inserts; then the one that Tieout does not connect to takes a replay, which is merged away. */
async function passesAndCatchesReplay({ reconcile, expectHealthy }, table, settle = async () => {}) {
  await inShop(booked(table));
  await createTopic(kafka, table, 3);
  await produceRows(kafka, table, orders);
  await insertRows(first.client, table, orders.slice(0, 50));
  await insertRows(second.client, table, orders.slice(50));
  await pair.sync(table);
  await settle();
  await expectHealthy();

  await insertRows(second.client, table, orders.slice(90));
  await pair.sync(table);
  await pair.merge({ table });
  await settle();
  const { checks } = await reconcile();
  const over = { verdict: 'fail', value: '0.1' };
  expect(checks).toMatchObject({ deviation: { verdict: 'pass' }, duplicates: over, ingestion: over });
}

/** With one UUID, as ON CLUSTER or a Replicated database makes it. */
async function replicated(table) {
  const definition = `UUID '${randomUUID()}' (${COLUMNS}) ENGINE = ReplicatedReplacingMergeTree ORDER BY (paid_at, id)`;
  for (const replica of pair.replicas) await replica.run(`CREATE TABLE ${table} ${definition}`);
}

const replicatedDatabase = (name) =>
  pair.everywhere(`CREATE DATABASE ${name} ENGINE = Replicated('/databases/${name}', '1', '{replica}')`);

test('a replicated cluster', async () => {
  await replicated('payments');
  await pair.everywhere(
    `CREATE TABLE payments_all AS payments ENGINE = Distributed(${REPLICATED_CLUSTER}, analytics, payments, id)`,
  );
  await passesAndCatchesReplay(recipe('A replicated cluster'), 'payments');
});

test('ClickHouse Cloud', async () => {
  await pair.everywhere('DROP DATABASE IF EXISTS default SYNC');
  await replicatedDatabase('default');
  // Its members register under the machine's name. They are moved to loopback, and read again when one comes and goes.
  await first.run(
    `INSERT INTO system.zookeeper (name, path, value) SELECT name, path, replaceRegexpOne(value, '^[^:]+', '${LOOPBACK}')
    FROM system.zookeeper WHERE path = '/databases/default/replicas'`,
    "CREATE DATABASE visitor ENGINE = Replicated('/databases/default', '1', 'visitor')",
    'DROP DATABASE visitor SYNC',
  );
  const members = "SELECT host_name FROM system.clusters WHERE cluster = 'all_groups.default'";
  await expect.poll(() => rowsOf(members, first.client), { timeout: 20_000 }).toEqual([[LOOPBACK], [LOOPBACK]]);
  await replicated('charges');
  await passesAndCatchesReplay(recipe('ClickHouse Cloud'), 'charges');
});

test('Aiven', async () => {
  const aiven = recipe('Aiven');
  await replicatedDatabase('logs');
  await first.run(...aiven.statements());
  await replicated('fees');
  await passesAndCatchesReplay(aiven, 'fees', async () => {
    const logs = ['part_log', 'query_log', 'query_views_log'];
    await pair.everywhere('SYSTEM FLUSH LOGS', ...logs.map((log) => `TRUNCATE TABLE system.${log}`));
    const copies = "SELECT table FROM system.replicas WHERE database = 'logs'";
    for (const [copy] of await rowsOf(copies, first.client)) await pair.sync(`logs.\`${copy}\``);
  });
});
