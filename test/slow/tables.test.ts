import { expect, onTestFinished, test } from 'vitest';
import { createOrderTable, insertRows } from '../../local/seed/clickhouse.ts';
import { makeOrders } from '../../local/seed/orders.ts';
import { connectClickHouse, startClickHouse } from '../../local/servers/clickhouse.ts';
import {
  books,
  clickhouse,
  createTable,
  DAY,
  ENGINES,
  execute,
  INSTANT,
  NOON,
  reconcile,
  uniqueName,
  verdicts,
  warehouse,
} from '../support/world.ts';

const orders = makeOrders(100, DAY, '50.00');

test.each(ENGINES)('a query in %s stands in for a table, with payments less refunds', async (source) => {
  const [paid, refunded] = [await books(orders, source), await books(orders.slice(0, 10), source)];
  const events = [
    ...orders.map(({ id }) => [id, 'paid']),
    ...orders.slice(0, 10).map(({ id }) => [id, 'refund']),
    ['1', 'repriced'],
  ];
  const columns = { id: 'UInt64', kind: 'String', at: INSTANT, amount: 'Decimal(9, 2)' };
  const report = await reconcile({
    business: {
      source,
      query: `SELECT id, 'paid' AS kind, at, amount FROM ${paid.table}
              UNION ALL SELECT id, 'refund', at, -amount FROM ${refunded.table} -- refunds are negative\n;`,
      time: 'at',
      key: ['id', 'kind'],
      amount: 'amount',
    },
    aggregate: {
      ...(await createTable(
        'clickhouse',
        columns,
        events.map((event) => [...event, NOON, 50]),
      )),
      key: ['id', 'kind'],
      amount: "if(kind = 'refund', -amount, amount)",
      where: "kind = 'paid' OR kind = 'refund' -- not price changes",
    },
  });
  expect(report).toMatchObject({
    verdict: 'pass',
    stages: { aggregate: { rows: 110, amounts: [{ amount: '4500.00' }] } },
  });
});

test.each(ENGINES)('names in %s may be reserved, non-Latin, qualified, or hold quotes', async (source) => {
  const quote = (name) => (source === 'postgres' ? `"${name}"` : `\`${name}\``);
  const table = `订单 it's; -- ${uniqueName()}`;
  const engine = source === 'clickhouse' ? 'ENGINE = ReplacingMergeTree ORDER BY tuple()' : '';
  await execute(
    source,
    `CREATE TABLE ${quote(table)} (${quote('order')} ${INSTANT[source]}, ${quote('金额')} INT) ${engine}`,
  );
  await execute(source, `INSERT INTO ${quote(table)} VALUES ('${NOON}', 50)`);
  const schema = { mysql: 'shop', postgres: 'public', clickhouse: 'default' }[source];
  const business = { source, table: `${schema}.${table}`, time: 'order', amount: '金额' };
  expect(await reconcile({ business, aggregate: await warehouse([[orders[0]]]) })).toMatchObject({
    errors: [],
    verdict: 'pass',
  });
});

test("a report's statements give its figures again", async () => {
  const { stages } = await reconcile({
    business: await books(orders),
    aggregate: await warehouse([orders, orders.slice(0, 3)]),
  });
  const [rerun] = await (await clickhouse.query({ query: stages.raw.statements[0], format: 'JSONEachRow' })).json();
  expect(rerun).toMatchObject({ row_count: '103', total: '5150', repeated_rows: '3' });
});

test('a roll-up is compared by its money, and its raw rows by their keys', async () => {
  const raw = await warehouse([]);
  const table = uniqueName();
  await execute(
    'clickhouse',
    `CREATE MATERIALIZED VIEW ${table} ENGINE = SummingMergeTree ORDER BY day
     AS SELECT toDate(at, 'UTC') AS day, sum(amount) AS total FROM ${raw.table} GROUP BY day`,
  );
  for (const batch of [orders.slice(0, 50), orders.slice(50)]) await insertRows(clickhouse, raw.table, batch);
  const report = await reconcile({
    business: await books(orders),
    raw,
    aggregate: { source: 'clickhouse', table, time: 'day', amount: 'total' },
  });
  expect(verdicts(report)).toEqual({ deviation: 'pass', duplicates: 'pass' });
  expect(report.stages.aggregate.rows).toBe(1);
});

test.each([
  ['ReplacingMergeTree', 100],
  ['MergeTree', 110],
])('a Distributed table over a %s has FINAL only if that engine does', async (engine, rows) => {
  const remote = await startClickHouse();
  const front = await startClickHouse({ clusters: { pair: [remote.address.tcpPort] } });
  onTestFinished(() => Promise.all([remote.stop(), front.stop()]));
  for (const { address } of [remote, front]) {
    const client = connectClickHouse(address);
    await createOrderTable(client, 'part', engine);
    for (const batch of [orders, orders.slice(0, 10)]) await insertRows(client, 'part', batch);
    if (address === front.address)
      await client.command({ query: 'CREATE TABLE whole AS part ENGINE = Distributed(pair, default, part)' });
    await client.close();
  }
  const raw = { source: 'front', table: 'whole', time: 'at', key: 'id' };
  const config = { sources: { front: { type: 'clickhouse', url: front.address.url } } };
  expect((await reconcile({ raw }, config)).stages).toMatchObject({
    raw: { rows: 110, repeatedRows: 10 },
    aggregate: { rows },
  });
  expect((await reconcile({ raw: { ...raw, version: 'at' } }, config)).stages).toMatchObject({
    raw: { repeatedRows: 10 },
    aggregate: { rows: 100 },
  });
});

test('raw rows that come through FINAL cannot pass for free of repeats', async () => {
  const { table, ...columns } = await warehouse([orders, orders.slice(0, 20)], 'ReplacingMergeTree');
  const [business, view, query] = [await books(orders), uniqueName(), `SELECT * FROM ${table} FINAL`];
  await execute('clickhouse', `CREATE VIEW ${view} AS ${query}`);
  for (const aggregate of [
    { ...columns, query },
    { ...columns, table: view },
  ]) {
    const { checks } = await reconcile({ business, aggregate });
    expect(checks.duplicates).toMatchObject({
      verdict: 'warn',
      summary: expect.stringContaining('point raw at the table'),
    });
    expect(verdicts(await reconcile({ business, aggregate, raw: { table, key: 'id' } }))).toEqual({
      deviation: 'pass',
      duplicates: 'fail',
    });
  }
});

test('FINAL reads the partitions near the day, not all history, and still sees a version in another day', async () => {
  const columns = { id: 'UInt64', at: "DateTime('UTC')", amount: 'Int32' };
  const stage = await createTable('clickhouse', columns, [], 'ReplacingMergeTree PARTITION BY toDate(at) ORDER BY id');
  const at = `toDateTime('2026-07-01', 'UTC') + intDiv(number * 86400, 1000)`;
  await execute('clickhouse', `INSERT INTO ${stage.table} SELECT number, ${at}, 1 FROM numbers(60000)`);
  await execute('clickhouse', `INSERT INTO ${stage.table} VALUES (44500, '2026-08-20 00:00:00', 1)`);
  const report = await reconcile({ business: await books(orders), aggregate: { ...stage, amount: 'amount' } });
  const { rows, statements } = report.stages.aggregate;
  const { statistics } = await (await clickhouse.query({ query: statements[0] })).json();
  expect(rows).toBe(999);
  expect(statistics.rows_read).toBeLessThan(6000);
});
