// Days whose rows are not where the offsets at midnight suggest.
import { expect, test } from 'vitest';
import { insertRows } from '../../local/seed/clickhouse.ts';
import { toMessage, withProducer } from '../../local/seed/kafka.ts';
import {
  addPartition,
  causeIds,
  commit,
  dayAt,
  deleteBefore,
  inserted,
  ordersOn,
  pipelineOf,
  topicWith,
  transact,
} from '../support/topics.ts';
import {
  books,
  clickhouse,
  createTable,
  INSTANT,
  kafka,
  merge,
  partLogOf,
  reconcile,
  scratchFolder,
  uniqueName,
  verdicts,
  warehouse,
} from '../support/world.ts';

const [first, second] = [ordersOn(0, 1000), ordersOn(1, 1000)];
const asLines = (rows, lines) => rows.map((row) => ({ ...toMessage(row), value: 'x\n'.repeat(lines) }));

test('rows behind a hung transaction are a stall, and their catch-up is no surplus', async () => {
  const { topic, sink, run, send } = await pipelineOf(first.slice(0, 500).map(toMessage));
  const hang = async (producer) => {
    const transaction = await producer.transaction();
    await transaction.send({ topic: topic.topics[0], messages: [toMessage(first[500])] });
    await send([...first.slice(500), ...second]);
    await sink.write(0, first.slice(0, 500));
    await commit(topic, 500);
    expect(await run(0, { kafka: { ...topic, group: undefined } })).toMatchObject({
      verdict: 'warn',
      stages: { kafka: { accuracy: 'atLeast', heldBack: 501 } },
    });
    for (const [day, blockedRows] of [501, 1000].entries()) {
      expect(await run(day)).toMatchObject({
        verdict: 'fail',
        causes: [{ id: 'sink-lag', nextSteps: expect.arrayContaining([expect.stringContaining('open transaction')]) }],
        stages: { kafka: { lag: { blockedRows, backlog: 1501, oldestUnreadAt: '2026-08-14T12:00:00Z' } } },
      });
    }
    await transaction.abort();
  };
  await withProducer(kafka, hang, { transactionalId: uniqueName(), idempotent: true, maxInFlightRequests: 1 });
  await sink.write(1, [...first.slice(500), ...second]);
  await commit(topic);
  expect(await run(1)).toMatchObject({ verdict: 'warn', stages: { kafka: { late: { carriedIn: 500 } } } });
});

test("an open transaction's own records are no stall", async () => {
  const { topic, sink, run } = await pipelineOf(first.slice(0, 500).map(toMessage));
  await sink.write(0, first.slice(0, 500));
  await commit(topic);
  const leaveOpen = async (producer) =>
    (await producer.transaction()).send({ topic: topic.topics[0], messages: first.slice(500).map(toMessage) });
  await withProducer(kafka, leaveOpen, { transactionalId: uniqueName(), idempotent: true, maxInFlightRequests: 1 });
  expect(await run(0)).toMatchObject({ verdict: 'warn', causes: [], stages: { kafka: { heldBack: 500 } } });
});

test.each([
  ['writes', first.slice(900)],
  ['drops', []],
])("a producer that sends yesterday's rows today makes the day warn, if the sink %s them", async (_, written) => {
  const { topic, sink, run, send } = await pipelineOf(first.slice(0, 900).map(toMessage));
  await sink.write(0, first.slice(0, 900));
  await commit(topic);
  expect((await run(0)).verdict).toBe('pass');
  await send([...first.slice(900), ...second]);
  await sink.write(1, [...written, ...second]);
  await commit(topic);
  expect(await run(1)).toMatchObject({ verdict: 'warn', stages: { kafka: { rows: 1000, backdatedRows: 100 } } });
});

test("on a three-hour topic of lines, the night's batches cannot pass the day, and a stall still fails it", async () => {
  const day = ordersOn(1, 240);
  const messages = [...asLines(ordersOn(0, 24), 10), ...asLines(day.slice(0, 230), 10), ...asLines(day.slice(230), 8)];
  const { topic, sink, run } = await pipelineOf([...messages, ...asLines(ordersOn(2, 20), 8)], {
    rowsPerMessage: 'lines',
  });
  await sink.write(0, ordersOn(0, 240));
  await commit(topic, 84);
  expect((await run(0)).verdict).toBe('pass');
  await deleteBefore(topic, 254);
  await sink.write(1, ordersOn(1, 600));
  expect(await run(1)).toMatchObject({ verdict: 'fail', stages: { kafka: { lag: { expired: 170 } } } });

  await sink.write(1, ordersOn(1, 1320));
  await commit(topic);
  expect((await run(1, { kafka: { ...topic, group: undefined } })).checks.ingestion.verdict).not.toBe('pass');
});

test('a catch-up is excused by the stored count of a transactional day, after retention and a new partition', async () => {
  const { topic, sink, run, send } = await pipelineOf([]);
  await transact(topic, [
    [first, 'commit'],
    [second.slice(0, 100), 'commit'],
  ]);
  await sink.write(0, first.slice(0, 700));
  await commit(topic, 700);
  expect(causeIds(await run(0))).toEqual(['sink-lag']);
  await send(second.slice(100));
  await sink.write(1, [...first.slice(700), ...second]);
  await commit(topic);
  await addPartition(topic);
  await deleteBefore(topic, 1001);
  expect([(await run(1)).verdict, (await run(0)).verdict]).toEqual(['warn', 'warn']);
});

test('the catch-up of a sink that writes tombstones is no replay', async () => {
  const messages = [...first, ...second].map((row, index) => ({
    ...toMessage(row),
    ...(index % 10 === 3 && { value: null }),
  }));
  const { topic, sink, run } = await pipelineOf(messages);
  await sink.write(0, first.slice(0, 600));
  await commit(topic, 600);
  await run(0);
  await sink.write(1, [...first.slice(600), ...second]);
  await commit(topic);
  expect(await run(1)).toMatchObject({ verdict: 'warn', stages: { kafka: { late: { carriedIn: 400 } } } });
});

test('tombstones that retention has deleted are no loss when the books agree, and are named otherwise', async () => {
  const purge = second.slice(0, 50).map((row) => ({ ...toMessage(row), value: null }));
  const { topic, sink, run } = await pipelineOf([...first.map(toMessage), ...purge, ...second.map(toMessage)], {
    group: undefined,
  });
  await sink.write(1, second);
  await run(0);
  await deleteBefore(topic, 1100);
  const tables = { business: await books(second), aggregate: sink.table };
  expect(verdicts(await run(1, tables))).toEqual({ deviation: 'pass', duplicates: 'pass', ingestion: 'warn' });
  expect((await run(1)).checks.ingestion).toMatchObject({
    verdict: 'fail',
    summary: expect.stringContaining('deleted 100 offsets, each taken for a message'),
  });
});

test('a day that retention has deleted whole is judged by what follows it, or by the day before', async () => {
  const { topic, sink, run, send } = await pipelineOf(first.map(toMessage), { group: undefined });
  const third = ordersOn(2, 1000);
  await sink.write(1, second);
  await sink.write(2, third.slice(0, 100));
  await run(0);
  // The end of a past day can be known only from a run of its own, here one that reads no message.
  await send([...second, ...third, ...ordersOn(3, 10)]);
  const unread = { kafka: { ...topic, countFrom: 'offsets', rowsPerMessage: 2 } };
  for (const day of [1, 2]) await run(day, unread);
  await deleteBefore(topic, 3000);
  expect((await run(2)).checks.ingestion).toMatchObject({ verdict: 'fail', value: '-0.9' });
  await deleteBefore(topic, -1);
  expect(await run(1)).toMatchObject({ verdict: 'pass', stages: { kafka: { rows: 1000, method: 'probe' } } });
});

test('a loss is not called late because of a replay days later', async () => {
  const third = ordersOn(2, 1000);
  const { topic, sink, run } = await pipelineOf([...first, ...second, ...third].map(toMessage));
  for (const [day, rows] of [first.slice(100), second, [...third, ...third.slice(0, 100)]].entries())
    await sink.write(day, rows);
  await commit(topic);
  expect(causeIds(await run(0))).toEqual(['sink-loss']);
});

test("refilling a day's loss clears that day, and does not fail the next", async () => {
  const { topic, sink, run } = await pipelineOf([...first, ...second].map(toMessage));
  const tables = { business: await books([...first, ...second]), aggregate: sink.table };
  await commit(topic);
  await sink.write(0, first.slice(100));
  expect((await run(0, tables)).verdict).toBe('fail');
  await sink.write(1, [...first.slice(0, 100), ...second]);
  for (const day of [0, 1])
    expect(verdicts(await run(day, tables))).toEqual({ deviation: 'pass', duplicates: 'pass', ingestion: 'warn' });
});

test('a loss excuses one surplus, not every one in the week', async () => {
  const days = [0, 1, 2].map((day) => ordersOn(day, 1000));
  const table = await warehouse([], 'ReplacingMergeTree');
  const { run } = await pipelineOf(days.flat().map(toMessage), { group: undefined });
  const stages = {
    business: await books(days.flat()),
    partLog: { source: 'clickhouse', tables: [table.table] },
    aggregate: { ...table, version: 'at' },
  };
  const ingestionAfter = async (day, more) => {
    for (const rows of [day === 0 ? [] : days[day], more])
      if (rows.length > 0) await insertRows(clickhouse, table.table, rows);
    await merge(table);
    await partLogOf(table, dayAt(day).from + 43_200_000);
    return (await run(day, stages)).checks.ingestion;
  };
  expect((await ingestionAfter(0, first.slice(300))).verdict).toBe('fail');
  expect(await ingestionAfter(1, second.slice(0, 300))).toMatchObject({
    verdict: 'warn',
    summary: expect.stringContaining('a replay that merges have hidden'),
  });
  expect((await ingestionAfter(2, days[2].slice(0, 300))).verdict).toBe('fail');
});

test('without the books, a merge does not repair a loss', async () => {
  const table = await warehouse([first.slice(0, 800), first.slice(0, 5)], 'ReplacingMergeTree');
  const pipeline = {
    kafka: await topicWith(first.map(toMessage)),
    partLog: await partLogOf(table),
    raw: { ...table, version: 'at' },
  };
  const reports = scratchFolder();
  await reconcile(pipeline, { reports });
  await merge(table);
  expect(verdicts(await reconcile(pipeline, { reports }))).toEqual({ duplicates: 'pass', ingestion: 'fail' });
});

test('other events of the same key are no repeats where the table is filtered', async () => {
  const events = first.flatMap((row) => ['created', 'paid'].map((type) => ({ ...row, type })));
  const table = await createTable(
    'clickhouse',
    { id: 'UInt64', at: INSTANT, amount: 'Decimal(18,2)', type: 'String' },
    [],
  );
  await insertRows(clickhouse, table.table, [...events, events[1]]);
  const topic = { ...(await topicWith(events.map(toMessage))), key: 'id' };
  const report = await reconcile({ kafka: topic, raw: { ...table, key: 'id', where: "type = 'paid'" } });
  expect(report).toMatchObject({ verdict: 'warn', stages: { kafka: { repeatedRows: 0 } } });
});

test('repeats are not set against what retention has left of a day', async () => {
  const topic = { ...(await topicWith([...first, ...first.slice(-10)].map(toMessage))), key: 'id' };
  await deleteBefore(topic, 900);
  expect((await reconcile({ kafka: topic })).checks.duplicates).toMatchObject({ verdict: 'warn', undecided: true });
});

test('a record from the future, in one of many partitions, hides no loss', async () => {
  const stray = { ...toMessage({ id: 'x', at: new Date(dayAt(40).from).toISOString() }), partition: 0 };
  const spread = first.map((row, index) => ({ ...toMessage(row), partition: index % 25 }));
  const topic = await topicWith([stray, ...spread], { partitions: 25 });
  expect(await reconcile({ kafka: topic, partLog: await inserted(960) })).toMatchObject({ verdict: 'fail' });
});
