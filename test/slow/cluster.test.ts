import { expect, test } from 'vitest';
import { makeOrders } from '../../local/seed/orders.ts';
import { COLUMNS, duplicatesOf, send, threeServers } from '../support/cluster.ts';
import { insertsOf } from '../support/logs.ts';
import { DAY, reconcile, topicOf, uniqueName, VERSION } from '../support/world.ts';

const { servers, everywhere, table, front, source, merge, settle } = await threeServers();
const [first, second, third] = servers;
const orders = makeOrders(300, DAY);
const topic = await topicOf(orders);
// 8% again: 9 rows within their insert, and 15 in a later one.
const replayed = [
  [...orders.slice(0, 100), ...orders.slice(0, 9)],
  orders.slice(100, 200),
  orders.slice(200),
  orders.slice(150, 165),
];
const COUNTED = { rows: 324, collapsedRows: 9, accuracy: 'exact' };
const FAILED = { verdict: 'fail', value: '0.08', erased: { meaning: 'repeats', rows: 24, notes: [] } };

async function ingestionOf(tables, own) {
  const { checks } = await reconcile({ kafka: topic, partLog: { source: 'own', tables } }, { sources: { own } });
  return checks.ingestion;
}

async function forward(name, batches, settings = {}) {
  for (const values of batches) {
    const clickhouse_settings = { date_time_input_format: 'best_effort', ...settings };
    await first.client.insert({ table: name, values, format: 'JSONEachRow', clickhouse_settings });
    await first.run(`SYSTEM FLUSH DISTRIBUTED ${name}`);
  }
}

test.each([
  ['in the background', {}],
  ['in the foreground', { distributed_foreground_insert: 1 }],
  ['to its own shard over the network', { prefer_localhost_replica: 0 }],
])("a Distributed table's inserts count once, sent %s", async (_, settings) => {
  const name = await table();
  const whole = await front(name, 'shards');
  await forward(whole, replayed, settings);
  await merge(name);
  await settle();
  expect(await insertsOf(whole, source())).toMatchObject(COUNTED);
  expect(await insertsOf(name, source({ cluster: 'shards', user: 'version_23_8' }))).toMatchObject(COUNTED);
  expect(await insertsOf(name, source())).toMatchObject({ accuracy: 'atLeast' });
  expect(await duplicatesOf(whole, source({ user: 'version_23_8' }))).toMatchObject(FAILED);
});

test('a pattern that matches a Distributed table and the table behind it reads only the first', async () => {
  const name = await table('MergeTree');
  await forward(await front(name, 'shards', '', `${name}_all`), [orders]);
  const raw = { source: 'own', tables: `${name}%`, time: 'at', key: 'id' };
  const { stages } = await reconcile({ raw }, { sources: { own: source() } });
  expect(stages.raw.shards).toEqual([{ source: 'own', table: `${name}_all`, rows: 300, amounts: [] }]);
});

test('the local shard counts once when the Distributed table has its name in another database', async () => {
  const name = await table();
  await everywhere('CREATE DATABASE fronts');
  await forward(await front(name, 'shards', '', `fronts.${name}`), replayed);
  await settle();
  expect(await insertsOf(name, source({ cluster: 'shards' }))).toMatchObject(COUNTED);
});

test('a view before a Distributed table or behind it changes no count; with both, the count is a floor', async () => {
  const [name, feed] = [await table(), uniqueName()];
  const whole = await front(name, 'shards');
  await first.run(
    `CREATE TABLE ${feed} ${COLUMNS} ENGINE = Null`,
    `CREATE MATERIALIZED VIEW ${feed}_in TO ${whole} AS SELECT * FROM ${feed} WHERE id < 1000`,
  );
  async function throughView(rows) {
    await send(first, feed, rows);
    await first.run(`SYSTEM FLUSH DISTRIBUTED ${whole}`);
  }
  await throughView([...replayed[0], { ...orders[0], id: '1000' }]);
  await everywhere(
    `CREATE MATERIALIZED VIEW ${feed}_out ENGINE = MergeTree ORDER BY id AS SELECT * FROM ${name} WHERE id % 2 = 0`,
  );
  await forward(whole, replayed.slice(1));
  await settle();
  // 24.8 adds the local shard's share to the view's own rows, so the 3 that collapsed in that share cannot be seen.
  const counted = VERSION === '24.8' ? { rows: 321, accuracy: 'atLeast' } : COUNTED;
  expect(await insertsOf(whole, source())).toMatchObject(counted);

  await throughView(orders);
  await settle();
  expect(await insertsOf(whole, source())).toMatchObject({ rows: counted.rows + 300, accuracy: 'atLeast' });
});

test('a backfill through a Distributed table is left out on every shard', async () => {
  const whole = await front(await table(), 'shards');
  await forward(whole, replayed);
  await second.run(
    `INSERT INTO ${whole} SELECT 1000 + number % 50, now(), 1 FROM numbers(60)`,
    `SYSTEM FLUSH DISTRIBUTED ${whole}`,
  );
  await settle();
  expect(await insertsOf(whole, source())).toMatchObject(COUNTED);
});

test('a server that only forwards is read through its Distributed table, whatever cluster the source names', async () => {
  const name = await table();
  const whole = await front(name, 'others');
  await forward(whole, replayed);
  await merge(name);
  await first.run(`DROP TABLE ${name}`);
  await settle();
  expect(await insertsOf(whole, source({ cluster: 'pair' }))).toMatchObject(COUNTED);
  expect(await duplicatesOf(whole, source({ cluster: 'pair' }))).toMatchObject(FAILED);
});

test('copies that a Distributed table writes to each replica count once, by the smallest', async () => {
  const name = await table();
  const whole = await front(name, 'mirrors');
  await forward(whole, replayed);
  await first.run(`SYSTEM START MERGES ${name}`, `OPTIMIZE TABLE ${name} FINAL`);
  await settle();
  expect(await insertsOf(whole, source())).toMatchObject(COUNTED);
  expect(await insertsOf(name, source({ cluster: 'mirrors' }))).toMatchObject(COUNTED);
  expect(await duplicatesOf(whole, source())).toMatchObject(FAILED);
  expect(await duplicatesOf(name, source({ cluster: 'mirrors' }, 1))).toMatchObject({ value: '0.08' });

  await Promise.all([first, third].map((server) => send(server, name, orders)));
  await settle();
  expect(await insertsOf(whole, source())).toMatchObject(COUNTED);
});

test("under compatibility, FINAL through a Distributed table still sees a version in the next day's partition", async () => {
  const name = await table('ReplacingMergeTree PARTITION BY toDate(at)');
  const whole = await front(name, 'ends');
  await forward(whole, [orders, orders.slice(0, 20).map((order) => ({ ...order, at: '2026-08-15T09:00:00Z' }))]);
  await settle();
  const aggregate = { source: 'own', table: whole, time: 'at', key: 'id' };
  const { stages } = await reconcile({ aggregate }, { sources: { own: source({ user: 'version_23_8' }) } });
  expect(stages.aggregate.rows).toBe(280);
});

test.each(['ReplacingMergeTree(v, gone)', 'CollapsingMergeTree(sign)'])(
  'a copy that FINAL hides counts once, on either shard, in %s behind a table without its version',
  async (engine) => {
    const [name, whole] = [uniqueName(), uniqueName()];
    const shared = 'id UInt64, at DateTime64(3), amount Decimal(38, 2), gone UInt8, sign Int8 DEFAULT 1';
    await everywhere(
      `CREATE TABLE ${name} (${shared}, v DateTime64(6) MATERIALIZED now64(6)) ENGINE = ${engine} ORDER BY id`,
      `SYSTEM STOP MERGES ${name}`,
      `CREATE TABLE ${whole} (${shared}) ENGINE = Distributed(shards, default, ${name}, id)`,
    );
    await send(first, name, orders);
    await send(first, name, orders.slice(0, 15));
    await send(second, name, orders.slice(10, 19));
    await settle();
    expect(await duplicatesOf(whole, source())).toMatchObject({ verdict: 'fail', value: '0.08' });
  },
);

test('shards that a list of servers, or too narrow a cluster, leaves out are no loss', async () => {
  const name = await table('MergeTree');
  const whole = await front(name, 'ends');
  await forward(whole, [orders.slice(0, 200)]);
  await second.run(`DROP TABLE ${whole}`);
  await send(second, name, orders.slice(200));
  await settle();
  async function listing(...listed) {
    const sources = Object.fromEntries(listed.map((own, index) => [`own${index}`, own]));
    const partLog = Object.keys(sources).map((own) => ({ source: own, tables: [name] }));
    return (await reconcile({ kafka: topic, partLog }, { sources })).checks.ingestion;
  }
  const calledOut = { verdict: 'warn', undecided: true, summary: expect.stringContaining('cluster ends') };
  expect(await listing(source(), source({}, 1))).toMatchObject(calledOut);
  expect(await listing(source({ cluster: 'pair' }))).toMatchObject(calledOut);

  const passed = { verdict: 'pass', value: '0' };
  expect(await listing(source(), source({}, 1), source({}, 2))).toMatchObject(passed);
  expect(await listing(source({ cluster: 'pair' }), source({}, 2))).toMatchObject(passed);
  expect(await listing(source({ cluster: 'shards' }))).toMatchObject(passed);
});

test('a pattern counts each table once, on whichever servers it exists', async () => {
  const prefix = uniqueName();
  await forward(await front(await table('MergeTree', `${prefix}_local`), 'shards', '', `${prefix}_all`), [orders]);
  await third.run(`CREATE TABLE ${prefix}_extra ${COLUMNS} ENGINE = ReplacingMergeTree ORDER BY id`);
  await send(third, `${prefix}_extra`, replayed[0]);
  await settle();
  expect(await insertsOf(`${prefix}%`, source({ cluster: 'shards' }))).toMatchObject({ rows: 409, accuracy: 'exact' });
});

// It stops a server, so it comes last.
test('a replica that is down is an error, whatever says to skip it', async () => {
  const name = await table('MergeTree');
  const [whole, skipping] = [
    await front(name, 'ends'),
    await front(name, 'ends', 'SETTINGS skip_unavailable_shards = 1'),
  ];
  await forward(whole, [orders]);
  await settle();
  expect((await ingestionOf(name, source({ cluster: 'ends', user: 'misleading' }))).verdict).toBe('pass');
  expect((await duplicatesOf(skipping, source())).verdict).toBe('pass');
  await third.stop();

  const error = (text) => ({ verdict: 'error', summary: expect.stringMatching(text) });
  const down = error(/Connection refused|tries failed|enough connections/);
  const checks = await Promise.all([
    ingestionOf(name, source({ cluster: 'ends' })),
    ingestionOf(name, source({ cluster: 'ends', user: 'misleading' })),
    ingestionOf(name, source({ cluster: 'ends', user: 'misleading_locked' })),
    ingestionOf(skipping, source()),
    duplicatesOf(whole, source({ user: 'misleading' })),
    duplicatesOf(skipping, source()),
  ]);
  expect(checks).toMatchObject([down, down, error('skip_unavailable_shards'), down, down, error('not every shard')]);
  expect(await insertsOf(name, source({ user: 'no_query_log' }))).toMatchObject({ rows: 150 });
});
