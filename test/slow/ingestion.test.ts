import { expect, onTestFinished, test } from 'vitest';
import { backdatePartLog, createOrderTable, insertRows } from '../../local/seed/clickhouse.ts';
import { produceRows, withAdmin } from '../../local/seed/kafka.ts';
import { inBatches, makeOrders } from '../../local/seed/orders.ts';
import { connectClickHouse, startClickHouse } from '../../local/servers/clickhouse.ts';
import { deleteBefore } from '../support/topics.ts';
import {
  clickhouse,
  DAY,
  execute,
  kafka,
  merge,
  partLogOf,
  reconcile,
  topicOf,
  uniqueName,
  warehouse,
} from '../support/world.ts';

const orders = makeOrders(200, DAY);

async function startReplica(rows, options) {
  const server = await startClickHouse(options);
  onTestFinished(server.stop);
  const client = connectClickHouse(server.address);
  await createOrderTable(client, 'gmv', 'MergeTree');
  await insertRows(client, 'gmv', rows);
  if (options?.partLog !== false) await backdatePartLog(client, 'gmv', DAY.from);
  await client.close();
  return { ...server, source: { type: 'clickhouse', url: server.address.url } };
}

test('rows inserted just now are found by the log as the server wrote it', async () => {
  const from = Date.now();
  const { table } = await warehouse([orders]);
  await execute('clickhouse', 'SYSTEM FLUSH LOGS');
  const topic = await topicOf(makeOrders(200, { from, to: from + 1 }));
  const window = { from: new Date(from).toISOString(), to: new Date(from + 3_600_000).toISOString() };
  const report = await reconcile({ kafka: topic, partLog: { source: 'clickhouse', tables: table } }, {}, window);
  expect(report).toMatchObject({
    verdict: 'pass',
    stages: { partLog: { rows: 200 } },
    notes: [expect.stringContaining('had not ended')],
  });
});

test('a retry that ClickHouse dropped is not an inserted row, and neither is a merge', async () => {
  const batches = inBatches(orders, 50);
  const table = await warehouse(
    [...batches, batches[1]],
    'MergeTree',
    'SETTINGS non_replicated_deduplication_window = 100',
  );
  await merge(table);
  const report = await reconcile({ kafka: await topicOf(orders), partLog: await partLogOf(table) });
  expect(report).toMatchObject({ verdict: 'pass', stages: { partLog: { rows: 200, droppedRetryRows: 50 } } });
});

test('rows that never arrived fail', async () => {
  const report = await reconcile({
    kafka: await topicOf(orders),
    partLog: await partLogOf(await warehouse([orders.slice(3)])),
  });
  expect(report.checks.ingestion).toMatchObject({ verdict: 'fail', value: '-0.015', threshold: '0.01' });
});

test('both sides keep to the half-open window', async () => {
  const edges = [DAY.from - 1, DAY.from, DAY.to - 1, DAY.to];
  const topic = await topicOf(
    edges.map((edge) => ({ id: 'one key', at: new Date(edge).toISOString() })),
    4,
  );
  const tables = [];
  for (const [index, edge] of edges.entries())
    tables.push(...(await partLogOf(await warehouse([orders.slice(0, 2 ** index)]), edge)).tables);
  const { stages } = await reconcile({
    kafka: { ...topic, rowsPerMessage: 3 },
    partLog: { source: 'clickhouse', tables },
  });
  expect(stages).toMatchObject({ kafka: { messages: 2, rows: 6 }, partLog: { rows: 6 } });
  expect(stages.kafka.offsets.map(({ start, end }) => `${start}-${end}`).sort()).toEqual(['0-0', '0-0', '0-0', '1-3']);
});

test('several topics and patterns count each message and each part once, and _ is no wildcard', async () => {
  const prefix = uniqueName();
  for (const table of [`${prefix}_a`, `${prefix}_b`, `${prefix}xc`]) {
    await createOrderTable(clickhouse, table, 'MergeTree');
    await insertRows(clickhouse, table, orders);
    await partLogOf({ table });
  }
  const [[first], [second]] = [(await topicOf(orders)).topics, (await topicOf(orders)).topics];
  const { stages } = await reconcile({
    kafka: { source: 'kafka', topics: [first, second, first] },
    partLog: { source: 'clickhouse', tables: [`${prefix}_%`, `default.${prefix}_a`] },
  });
  expect([stages.kafka.rows, stages.partLog.rows]).toEqual([400, 400]);
});

test('a count that retention may have cut is a floor: it warns, and does not page', async () => {
  const topic = await topicOf(orders, 1);
  const pipeline = { kafka: topic, partLog: await partLogOf(await warehouse([orders])) };
  await deleteBefore(topic, '150');
  expect(await reconcile(pipeline)).toMatchObject({
    verdict: 'warn',
    stages: { kafka: { rows: 50, accuracy: 'atLeast' } },
  });
});

test('retention that stops short of the window leaves the count exact', async () => {
  const topic = await topicOf(makeOrders(20, { from: DAY.from - 5000, to: DAY.from }), 1);
  await produceRows(kafka, topic.topics[0], orders);
  await deleteBefore(topic, '10');
  expect((await reconcile({ kafka: topic, partLog: await partLogOf(await warehouse([orders])) })).verdict).toBe('pass');
});

test('batched lines are a floor too, when only offsets may be read', async () => {
  const topic = { ...(await topicOf(orders.slice(0, 2))), rowsPerMessage: 'lines', countFrom: 'offsets' };
  const report = await reconcile({ kafka: topic, partLog: await partLogOf(await warehouse([orders])) });
  expect(report).toMatchObject({ verdict: 'warn', stages: { kafka: { accuracy: 'atLeast' } } });
});

test('a wrong topic or table is an error that names it, and no topic or group is created', async () => {
  const [topic, table, group] = [uniqueName(), uniqueName(), uniqueName()];
  const report = await reconcile({
    kafka: { source: 'kafka', topics: topic, group },
    partLog: { source: 'clickhouse', tables: table },
  });
  expect(report.verdict).toBe('error');
  expect(report.errors.map(({ message }) => message)).toEqual([
    expect.stringContaining(topic),
    expect.stringContaining(table),
  ]);
  expect(await withAdmin(kafka, (admin) => admin.listTopics())).not.toContain(topic);
  const { groups } = await withAdmin(kafka, (admin) => admin.listGroups());
  expect(groups.map(({ groupId }) => groupId)).not.toContain(group);
});

test('inserts are summed over a cluster or a list of servers, and one that is down is an error', async () => {
  const other = await startReplica(orders.slice(120));
  const first = await startReplica(orders.slice(0, 120), { clusters: { pair: [other.address.tcpPort] } });
  const config = { sources: { first: first.source, other: other.source, pair: { ...first.source, cluster: 'pair' } } };
  const topic = await topicOf(orders);
  const bothWays = () =>
    Promise.all(
      [['pair'], ['first', 'other']].map(async (names) => {
        const partLog = names.map((source) => ({ source, tables: 'gmv' }));
        return (await reconcile({ kafka: topic, partLog }, config)).verdict;
      }),
    );
  expect(await bothWays()).toEqual(['pass', 'pass']);
  await other.stop();
  expect(await bothWays()).toEqual(['error', 'error']);
});

test('a server without a part_log is an error, not a total loss', async () => {
  const { source } = await startReplica(orders, { partLog: false });
  const report = await reconcile(
    { kafka: await topicOf(orders), partLog: { source: 'bare', tables: 'gmv' } },
    { sources: { bare: source } },
  );
  expect(report.checks.ingestion).toMatchObject({
    verdict: 'error',
    summary: expect.stringContaining('system.part_log'),
  });
});
