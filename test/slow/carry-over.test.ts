import { expect, onTestFinished, test } from 'vitest';
import { inBatches, makeOrders } from '../../local/seed/orders.ts';
import { COLUMNS, moveLogs, send } from '../support/cluster.ts';
import { ownServer } from '../support/logs.ts';
import { nightsOf } from '../support/shop.ts';
import { deleteBefore } from '../support/topics.ts';
import { books, DATE, DAY, execute, topicOf, verdicts } from '../support/world.ts';

test("a day that moves after Kafka's messages and ClickHouse's logs have expired still passes, and says by what", async () => {
  const orders = makeOrders(100, DAY, '50.00');
  const [server, business, kafka] = await Promise.all([ownServer(), books(orders), topicOf(orders, 1)]);
  onTestFinished(server.stop);
  await server.run(`CREATE TABLE orders ${COLUMNS} ENGINE = ReplacingMergeTree PARTITION BY toDate(at) ORDER BY id`);
  for (const batch of inBatches(orders, 50)) await send(server, 'orders', batch);
  await moveLogs(server);
  const aggregate = { ...business, source: 'clickhouse', table: 'orders' };
  const gmv = { business, kafka, partLog: { source: 'clickhouse', tables: 'orders' }, aggregate, allowEmpty: true };
  const { night, latest } = await nightsOf({ gmv }, { sources: { clickhouse: server.source } });
  await night(14);
  const first = latest(14);
  expect(verdicts(first)).toEqual({ deviation: 'pass', duplicates: 'pass', ingestion: 'pass' });

  await execute('mysql', `UPDATE ${business.table} SET amount = 0 WHERE id <= 15`);
  await deleteBefore(kafka, -1);
  await server.run(
    'OPTIMIZE TABLE orders FINAL',
    'ALTER TABLE orders UPDATE amount = 0 WHERE id <= 15 SETTINGS mutations_sync = 2',
    'SYSTEM FLUSH LOGS',
    'TRUNCATE TABLE system.part_log',
    'TRUNCATE TABLE system.query_log',
  );
  const { read, told } = await night(15);
  expect([read.at(-1), told]).toEqual(['lookBack 14 pass', []]);
  const carriedOver = [
    { kind: 'check', name: 'duplicates', from: first.generatedAt },
    { kind: 'check', name: 'ingestion', from: first.generatedAt },
    { kind: 'stage', name: 'partLog', from: first.generatedAt },
  ];
  expect(latest(14)).toMatchObject({ carriedOver, stages: { partLog: { rows: 100 }, kafka: { rows: 100 } } });
  expect(latest(14).notes.at(-1)).toMatch(/^Carried over from the report of .*the ingestion check/);

  await night(15, { date: DATE });
  expect(latest(14)).toMatchObject({ verdict: 'pass', carriedOver, moved: [{ after: first.generatedAt }] });
});
