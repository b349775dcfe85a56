import { expect, test } from 'vitest';
import { produce, toMessage, withProducer } from '../../local/seed/kafka.ts';
import { inBatches } from '../../local/seed/orders.ts';
import { dateAt, dayAt, inserted, ordersOn, topicWith, transact } from '../support/topics.ts';
import { kafka, reconcile, uniqueName } from '../support/world.ts';

const orders = ordersOn(0, 1000);
const [all, short, over] = await Promise.all([1000, 900, 1100].map((count) => inserted(count)));
const verdictsOn = (topic, partLogs) =>
  Promise.all(partLogs.map(async (partLog) => (await reconcile({ kafka: topic, partLog })).verdict));
const dated = (order, instant) => ({ ...order, at: new Date(instant).toISOString() });

test('a plain topic that agrees is only probed', async () => {
  const report = await reconcile({ kafka: await topicWith(orders.map(toMessage), { partitions: 3 }), partLog: all });
  expect(report).toMatchObject({ verdict: 'pass', stages: { kafka: { method: 'probe', accuracy: 'exact' } } });
});

test('a sink may write tombstones or skip them, but not lose or double other rows', async () => {
  const messages = orders.map((order, index) => ({ ...toMessage(order), ...(index % 10 === 0 && { value: null }) }));
  expect(await verdictsOn(await topicWith(messages), [all, short, over, await inserted(800)])).toEqual([
    'pass',
    'pass',
    'fail',
    'fail',
  ]);
});

test('a topic that has been compacted causes no page, and a loss beyond what compaction explains still fails', async () => {
  const settings = { 'cleanup.policy': 'compact', 'segment.ms': '1', 'min.cleanable.dirty.ratio': '0' };
  const updates = [...ordersOn(-1, 5), ...orders].map((order, index) => ({
    ...toMessage(order),
    key: index < 5 ? order.id : String(index % 400),
  }));
  const topic = await topicWith(updates, { settings });
  await produce(kafka, topic.topics[0], ordersOn(1, 2).map(toMessage), 1);
  const survivors = async () =>
    (await reconcile({ kafka: { ...topic, countFrom: 'scan' }, partLog: all })).stages.kafka.rows;
  await expect.poll(survivors, { timeout: 90_000, interval: 500 }).toBe(400);

  expect(await verdictsOn(topic, [all, await inserted(400), await inserted(300)])).toEqual(['warn', 'pass', 'fail']);
  expect(await verdictsOn({ ...topic, countFrom: 'offsets' }, [all])).toEqual(['warn']);
});

test.each([
  ["one of yesterday's is dated today", (rows) => rows.with(100, dated(rows[100], dayAt(0).from + 5))],
  ["one of today's is dated weeks ahead", (rows) => rows.with(1100, dated(rows[1100], dayAt(40).from))],
  ["one of yesterday's is dated weeks ahead", (rows) => rows.with(3, dated(rows[3], dayAt(40).from))],
  [
    'a tenth arrive a day late',
    (rows) => rows.map((row, index) => (index % 10 === 5 ? dated(row, Date.parse(row.at) - 86_400_000) : row)),
  ],
])('when %s, a healthy day passes and a loss does not', async (_, disorder) => {
  const rows = disorder([-1, 0, 1].flatMap((day) => ordersOn(day, 1000)));
  const topic = await topicWith(rows.map(toMessage));
  expect(await verdictsOn(topic, [all, await inserted(800)])).toEqual(['pass', 'fail']);
});

test("a backfill that outnumbers the night's messages leaves both days in doubt, and only a loss beyond it fails", async () => {
  const next = ordersOn(1, 1000);
  const topic = await topicWith(
    [...orders, ...next.slice(0, 125), ...ordersOn(-5, 200), ...next.slice(125)].map(toMessage),
  );
  expect(await verdictsOn(topic, [all, short])).toEqual(['pass', 'fail']);
  expect(await reconcile({ kafka: { ...topic, countFrom: 'scan' }, partLog: all })).toMatchObject({
    verdict: 'warn',
    stages: { kafka: { interval: { low: 1000, high: 1325 } } },
  });
  const nextDay = async (rows) =>
    (await reconcile({ kafka: topic, partLog: await inserted(rows, 1) }, {}, { date: dateAt(1) })).verdict;
  expect(await Promise.all([1200, 875, 800].map(nextDay))).toEqual(['warn', 'warn', 'fail']);
});

test("a burst that is dated tomorrow is not taken for the day's end", async () => {
  const day = ordersOn(0, 12_000).toSpliced(6000, 0, ...ordersOn(1, 5100));
  const report = await reconcile({ kafka: await topicWith(day.map(toMessage)), partLog: await inserted(17_100) });
  expect(report).toMatchObject({ verdict: 'warn', stages: { kafka: { rows: 17_100, rowsByTimestamp: 12_000 } } });
});

test('a misplaced edge that no scan may correct warns', async () => {
  const rows = [-1, 0].flatMap((day) => ordersOn(day, 1000));
  const topic = await topicWith(rows.with(3, dated(rows[3], dayAt(0).from)).map(toMessage));
  const { checks } = await reconcile({ kafka: { ...topic, budget: { bytes: '150KB' } }, partLog: all });
  expect(checks.ingestion).toMatchObject({ verdict: 'warn', summary: expect.stringContaining('out of order') });
});

test('overlapping aborted transactions, a key of four zero bytes and an open transaction are all left out', async () => {
  const topic = await topicWith([]);
  const send = (transaction, rows) =>
    transaction.send({
      topic: topic.topics[0],
      messages: rows.map((row) => ({ ...toMessage(row), key: Buffer.alloc(4) })),
    });
  const begin = (work) =>
    withProducer(kafka, async (producer) => work(await producer.transaction()), {
      transactionalId: uniqueName(),
      idempotent: true,
      maxInFlightRequests: 1,
    });
  await begin((first) =>
    begin(async (second) => {
      for (const transaction of [first, second]) await send(transaction, ordersOn(-1, 20));
      for (const transaction of [first, second, first]) await send(transaction, orders.slice(0, 50));
      await Promise.all([first.abort(), second.abort()]);
    }),
  );
  await transact(
    topic,
    inBatches(orders, 500).map((rows) => [rows, 'commit']),
  );
  await begin((open) => send(open, orders.slice(-100)));
  const report = await reconcile({ kafka: topic, partLog: all });
  expect(report).toMatchObject({ verdict: 'pass', stages: { kafka: { rows: 1000, abortedRows: 150 } } });
});

test('on a compacted topic, a key that is written again is a repeat only with the same value', async () => {
  const messages = [...orders.slice(0, 50), orders[49]].map((order) => ({ ...toMessage(order), key: 'one key' }));
  const topic = await topicWith(messages, { settings: { 'cleanup.policy': 'compact' } });
  expect((await reconcile({ kafka: { ...topic, key: 'key' } })).stages.kafka.repeatedRows).toBe(1);
});

test('a key that the messages do not hold is no pass', async () => {
  const { checks } = await reconcile({ kafka: { ...(await topicWith(orders.map(toMessage))), key: 'order_id' } });
  expect(checks.duplicates).toMatchObject({
    verdict: 'warn',
    summary: expect.stringContaining('missing from 1,000 rows'),
  });
});
