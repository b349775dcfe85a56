// Messages are counted without being consumed, under short retention, while the importer once stands still for 39 hours.
import { expect, test } from 'vitest';
import { produce, toMessage, withAdmin } from '../../local/seed/kafka.ts';
import { inBatches, makeOrders } from '../../local/seed/orders.ts';
import {
  addPartition,
  causeIds,
  commit,
  dateAt,
  deleteBefore,
  inserted,
  ordersOn,
  sinkTable,
  topicWith,
  transact,
} from '../support/topics.ts';
import { kafka, reconcile, scratchFolder, uniqueName } from '../support/world.ts';

/** Three days of 1,000 orders in one partition, and a store that keeps each run's report for the next. */
async function threeDays() {
  const rows = [0, 1, 2].flatMap((day) => ordersOn(day, 1000));
  const topic = { ...(await topicWith(rows.map(toMessage))), group: uniqueName() };
  const [sink, reports] = [await sinkTable(), scratchFolder()];
  return {
    topic,
    async sink(day, from, to, committed = to) {
      await sink.write(day, rows.slice(from, to));
      await commit(topic, committed);
    },
    run: (day, store = reports) =>
      reconcile({ kafka: topic, partLog: sink.partLog }, { reports: store }, { date: dateAt(day) }),
  };
}

test('a stall of 39 hours fails as lag; the catch-up is no duplicate, and the stalled days then clear', async () => {
  const { sink, run } = await threeDays();
  await sink(0, 0, 600);
  const stalled = await run(0);
  expect(stalled.checks.ingestion).toMatchObject({ verdict: 'fail', value: '-0.4' });
  expect(stalled.stages.kafka.lag).toMatchObject({
    backlog: 2400,
    windowRows: 400,
    oldestUnreadAt: '2026-08-14T14:24:00Z',
  });
  expect([stalled.diagnosis.hop, ...causeIds(stalled)]).toEqual(['sink', 'sink-lag']);
  expect(causeIds(await run(1))).toEqual(['sink-lag']);

  await sink(2, 600, 3000);
  const late = [{ insertedLater: 400 }, { insertedLater: 1000 }, { carriedIn: 1400 }];
  for (const store of [undefined, scratchFolder()]) {
    for (const day of [2, 0, 1]) {
      const report = await run(day, store);
      expect(report).toMatchObject({
        verdict: 'warn',
        causes: [],
        checks: { ingestion: { value: '0' } },
        stages: { kafka: { late: late[day] } },
      });
      expect(report.checks.ingestion.undecided).toBeUndefined();
    }
  }
});

test('a sink that has caught up in part is credited with that part only', async () => {
  const { sink, run } = await threeDays();
  await sink(0, 0, 600);
  await sink(1, 600, 900);
  expect(await run(0)).toMatchObject({
    verdict: 'fail',
    checks: { ingestion: { value: '-0.1' } },
    causes: [{ id: 'sink-lag' }],
  });
});

test('a replay during the catch-up still fails', async () => {
  const { sink, run } = await threeDays();
  await sink(0, 0, 600);
  await run(0);
  await sink(1, 500, 2000);
  expect((await run(1)).checks.ingestion).toMatchObject({ verdict: 'fail', value: '0.1' });
});

test('rows that the catch-up skipped stay lost', async () => {
  const { sink, run } = await threeDays();
  await sink(0, 0, 600);
  await run(0);
  await sink(1, 700, 2000);
  expect(await run(0)).toMatchObject({
    verdict: 'fail',
    checks: { ingestion: { value: '-0.1' } },
    causes: [{ id: 'sink-loss' }],
  });
});

test("one day's loss and the next day's replay do not excuse each other", async () => {
  const { sink, run } = await threeDays();
  await sink(0, 0, 900, 1000);
  expect(causeIds(await run(0))).toEqual(['sink-loss']);
  await sink(1, 1000, 2000);
  await sink(1, 1900, 2000);
  expect([(await run(1)).verdict, (await run(0)).verdict]).toEqual(['fail', 'fail']);
});

test('the page has the time left before retention deletes unread messages, and nothing is committed', async () => {
  const [from, to] = [Date.now() - 7_200_000, Date.now() - 3_600_000];
  const settings = { 'retention.ms': String(3 * 3_600_000) };
  const topic = {
    ...(await topicWith(makeOrders(100, { from, to }).map(toMessage), { settings })),
    group: uniqueName(),
  };
  await commit(topic, 50);
  const window = { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
  const report = await reconcile({ kafka: topic, partLog: (await sinkTable()).partLog }, {}, window);
  const { oldestUnreadAt, secondsLeft } = report.stages.kafka.lag;
  expect(from + 1_800_000 - Date.parse(oldestUnreadAt)).toBeLessThan(60_000);
  expect((Date.parse(oldestUnreadAt) + 3 * 3_600_000 - Date.parse(report.generatedAt)) / 1000).toBeCloseTo(
    secondsLeft,
    -2,
  );
  expect(report.causes[0].summary).toMatch(/is 50 messages behind\. Retention deletes the oldest in 1 h \d+ min/);
  const [{ partitions }] = await withAdmin(kafka, (admin) =>
    admin.fetchOffsets({ groupId: topic.group, topics: topic.topics }),
  );
  expect(partitions).toMatchObject([{ offset: '50' }]);
});

test('a group that has never committed is named, and the day does not pass', async () => {
  const topic = { ...(await topicWith(ordersOn(0, 10).map(toMessage))), group: 'misspelt' };
  const { checks } = await reconcile({ kafka: topic, partLog: await inserted(10) });
  expect(checks.ingestion).toMatchObject({
    verdict: 'warn',
    summary: expect.stringContaining('misspelt has committed no offset'),
  });
});

test('a topic that keeps three hours is counted for a full day, from the offsets of the night before', async () => {
  const { topic, sink, run } = await threeDays();
  await sink(0, 0, 1000);
  await sink(1, 1000, 2000, 3000);
  await deleteBefore(topic, 958);
  expect(await run(0)).toMatchObject({ verdict: 'warn', stages: { kafka: { rows: 42, accuracy: 'atLeast' } } });
  await deleteBefore(topic, 1958);
  expect(await run(1)).toMatchObject({ verdict: 'pass', stages: { kafka: { rows: 1000, accuracy: 'exact' } } });

  await deleteBefore(topic, 2500);
  expect((await run(1)).stages.kafka).toMatchObject({ rows: 1000, accuracy: 'exact' });
  expect((await run(1, scratchFolder())).checks.ingestion).toMatchObject({ verdict: 'warn', undecided: true });
});

test('the markers of a day that retention has deleted whole are not taken for lost rows', async () => {
  const [topic, reports] = [await topicWith([]), scratchFolder()];
  await transact(
    topic,
    inBatches(ordersOn(0, 100), 10).map((batch) => [batch, 'commit']),
  );
  const pipeline = { kafka: topic, partLog: await inserted(100) };
  expect((await reconcile(pipeline, { reports })).verdict).toBe('pass');
  await deleteBefore(topic, -1);
  expect(await reconcile(pipeline, { reports })).toMatchObject({ verdict: 'pass', stages: { kafka: { rows: 100 } } });
});

test('a floor proves a loss', async () => {
  const { topic, sink, run } = await threeDays();
  await sink(0, 0, 300, 3000);
  await deleteBefore(topic, 500);
  expect(await run(0)).toMatchObject({ verdict: 'fail', stages: { kafka: { rows: 500, accuracy: 'atLeast' } } });
});

test('an idle partition that retention emptied, and one added during the day, leave the count exact', async () => {
  const on = (partition, rows) => rows.map((row) => ({ ...toMessage(row), partition }));
  const topic = await topicWith([...on(0, ordersOn(0, 50)), ...on(1, ordersOn(0, 50))], { partitions: 2 });
  const [sink, reports, [name]] = [await sinkTable(), scratchFolder(), topic.topics];
  const run = (day) => reconcile({ kafka: topic, partLog: sink.partLog }, { reports }, { date: dateAt(day) });
  await sink.write(0, ordersOn(0, 100));
  expect((await run(0)).verdict).toBe('pass');

  await addPartition(topic);
  await produce(kafka, name, [...on(0, ordersOn(1, 70)), ...on(2, ordersOn(1, 30))]);
  await sink.write(1, ordersOn(1, 100));
  for (const [partition, offset] of [110, 50, 20].entries()) await deleteBefore(topic, offset, partition);
  expect(await run(1)).toMatchObject({ verdict: 'pass', stages: { kafka: { rows: 100, accuracy: 'exact' } } });
});
