// What one night's run must carry over from the nights before it.
import { expect, test } from 'vitest';
import { insertRows } from '../../local/seed/clickhouse.ts';
import { toMessage } from '../../local/seed/kafka.ts';
import { causeIds, commit, dayAt, deleteBefore, ordersOn, pipelineOf, transact } from '../support/topics.ts';
import { books, clickhouse, partLogOf } from '../support/world.ts';

const [first, second] = [ordersOn(0, 1000), ordersOn(1, 1000)];
const lastOf = (day) =>
  ordersOn(day - 5, 2).map((order) => ({ ...order, at: new Date(dayAt(day).to - 1).toISOString() }));
const KEEPS_A_YEAR = { 'retention.ms': String(365 * 86_400_000) };

test('a stall over midnight that has cleared by the run is no loss, beside a partition that retention has emptied', async () => {
  const on = (partition, rows) => rows.map((row) => ({ ...toMessage(row), partition }));
  const messages = [...on(1, ordersOn(-9, 5)), ...on(0, [...first, ...second.slice(0, 80)])];
  const { topic, sink, run } = await pipelineOf(messages, {}, { partitions: 2, settings: KEEPS_A_YEAR });
  await deleteBefore(topic, -1, 1);
  await commit(topic);
  await run(-1);
  await sink.write(0, first.slice(0, 920));
  await sink.write(1, [...first.slice(920), ...second.slice(0, 80)]);
  expect(await run(0)).toMatchObject({ verdict: 'warn', stages: { kafka: { late: { insertedLater: 80 } } } });
});

test('the catch-up of a stall that lasted over an empty day is no replay', async () => {
  const third = ordersOn(2, 1000);
  const { topic, sink, run } = await pipelineOf([...first, ...third].map(toMessage));
  await sink.write(0, first.slice(0, 600));
  await commit(topic, 600);
  for (const day of [0, 1]) await run(day, { allowEmpty: true });
  await sink.write(2, [...first.slice(600), ...third]);
  await commit(topic);
  expect(await run(2)).toMatchObject({ verdict: 'warn', stages: { kafka: { late: { carriedIn: 400 } } } });
});

test('a single unread row is lag, so its insert on the next day is no repeat', async () => {
  const { topic, sink, run, send } = await pipelineOf(first.map(toMessage));
  await sink.write(0, first.slice(0, 999));
  await commit(topic, 999);
  expect((await run(0)).stages.kafka.lag).toMatchObject({ windowRows: 1 });
  await send(second);
  await sink.write(1, [first[999], ...second]);
  await commit(topic);
  expect(causeIds(await run(1))).not.toContain('sink-restart');
});

test('a last tombstone that the sink has not committed is no lag', async () => {
  const tombstone = { ...toMessage(first.at(-1)), value: null };
  const { topic, sink, run } = await pipelineOf([...first.map(toMessage), tombstone]);
  await sink.write(0, first);
  await commit(topic, 1000);
  expect((await run(0)).stages.kafka.lag).toBeUndefined();
});

test('a stalled day that was only a floor, and is gone, owes what its sink had not read', async () => {
  const { topic, sink, run } = await pipelineOf([...first, ...second].map(toMessage));
  await deleteBefore(topic, 500);
  await sink.write(0, first.slice(0, 600));
  await commit(topic, 600);
  expect((await run(0)).stages.kafka).toMatchObject({ accuracy: 'atLeast', lag: { windowRows: 400 } });
  await sink.write(1, [...first.slice(600), ...second]);
  await commit(topic);
  await deleteBefore(topic, 1500);
  expect(await run(1)).toMatchObject({ verdict: 'warn', stages: { kafka: { late: { carriedIn: 400 } } } });
});

test('a day that its producer has sent again is mended, and the sink is not blamed', async () => {
  const { sink, run, send } = await pipelineOf(first.slice(0, 900).map(toMessage), { group: undefined });
  const tables = { business: await books(first), aggregate: sink.table };
  await sink.write(0, first.slice(0, 900));
  expect(causeIds(await run(0, tables))).toEqual(['feed-stopped']);
  await send(first.slice(900));
  await sink.write(1, first.slice(900));
  expect(await run(0, tables)).toMatchObject({
    verdict: 'warn',
    causes: [],
    checks: { ingestion: { repaired: true } },
  });
});

test('a closing marker that retention has deleted is no unread row', async () => {
  const { topic, sink, run } = await pipelineOf([], {}, { settings: KEEPS_A_YEAR });
  await run(-1);
  await transact(topic, [[first.slice(0, 50), 'commit']]);
  await sink.write(0, first.slice(0, 50));
  await commit(topic, 50);
  await deleteBefore(topic, -1);
  expect(await run(0)).toMatchObject({ verdict: 'warn', causes: [], stages: { kafka: { messages: 51 } } });
});

test('an empty day does not make a topic that is deleted before each run forget that it is plain', async () => {
  const { topic, sink, run, send } = await pipelineOf(
    first.map(toMessage),
    { group: undefined },
    { settings: KEEPS_A_YEAR },
  );
  for (const day of [0, 1]) await run(day);
  await send(ordersOn(2, 1000));
  await sink.write(2, ordersOn(2, 500));
  await deleteBefore(topic, -1);
  expect((await run(2)).checks.ingestion).toMatchObject({ verdict: 'fail', value: '-0.5' });
});

test.each([
  ['as the day began', 1000, 'pass'],
  ['hours later', 3 * 3_600_000, 'warn'],
])("a balanced day's last rows are carried in if they were inserted %s: %i ms, %s", async (_, delay, verdict) => {
  const rows = [...lastOf(-1), ...first.slice(0, 900), ...lastOf(0), ...second.slice(10)];
  const { topic, sink, run } = await pipelineOf(rows.map(toMessage));
  await commit(topic);
  await sink.write(0, [...lastOf(-1), ...first.slice(0, 900)]);
  await insertRows(clickhouse, sink.table.table, lastOf(0));
  await partLogOf(sink.table, dayAt(1).from + delay);
  await sink.write(1, second.slice(10));
  const tables = { business: await books(rows), aggregate: sink.table };
  expect(await run(0, tables)).toMatchObject({ verdict: 'pass', stages: { partLog: { rows: 902 } } });
  const report = await run(1, tables);
  expect([report.verdict, report.stages.kafka.late?.carriedIn]).toEqual([verdict, verdict === 'pass' ? 2 : undefined]);
});

test("a quiet day takes in the last rows of the day before, although that day's repeats hide what it owed", async () => {
  const quiet = ordersOn(1, 3).slice(1);
  const rows = [...lastOf(-1), ...first.slice(0, 900), ...lastOf(0), ...quiet];
  const { topic, sink, run } = await pipelineOf(rows.map(toMessage));
  await commit(topic);
  await sink.write(0, [...lastOf(-1), ...first.slice(0, 900), ...first.slice(0, 20)]);
  await insertRows(clickhouse, sink.table.table, lastOf(0));
  await partLogOf(sink.table, dayAt(1).from + 1000);
  await sink.write(1, quiet);
  expect((await run(0)).stages).toMatchObject({ kafka: { rows: 902, late: { carriedIn: 2 } }, partLog: { rows: 922 } });
  expect(await run(1, { business: await books(rows), aggregate: sink.table })).toMatchObject({
    verdict: 'pass',
    stages: { kafka: { rows: 2, late: { carriedIn: 2 } }, partLog: { rows: 4 } },
  });
});

test('a sink that writes a row for each tombstone still owed the rows that those hide', async () => {
  const [read, deleted, unread] = [
    first.slice(0, 500),
    first.slice(100, 500),
    [...first.slice(500, 798), ...lastOf(0)],
  ];
  const tombstones = deleted.map((order) => ({ ...toMessage(order), value: null }));
  const next = second.slice(10);
  const { topic, sink, run } = await pipelineOf([
    ...read.map(toMessage),
    ...tombstones,
    ...[...unread, ...next].map(toMessage),
  ]);
  await sink.write(0, [...read, ...deleted]);
  await commit(topic, 900);
  expect((await run(0)).stages.kafka).toMatchObject({ rows: 800, tombstones: 400, lag: expect.anything() });
  await insertRows(clickhouse, sink.table.table, unread);
  await partLogOf(sink.table, dayAt(1).from + 1000);
  await sink.write(1, next);
  await commit(topic);
  expect(await run(1, { business: await books(next), aggregate: sink.table })).toMatchObject({
    verdict: 'pass',
    stages: { kafka: { late: { carriedIn: 300 } } },
  });
});
