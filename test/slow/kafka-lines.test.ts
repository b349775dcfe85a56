import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { installKafka } from '../../local/install/kafka.ts';
import { toMessage } from '../../local/seed/kafka.ts';
import { ordersOn, topicWith } from '../support/topics.ts';
import { execute, partLogOf, reconcile, servers, warehouse } from '../support/world.ts';

const SECRET = 'card-4111';

async function batched(linesOf, count = 40_000) {
  const sizes = Array.from({ length: count }, (_, index) => linesOf(index));
  const messages = ordersOn(0, count).map((order, index) => ({
    ...toMessage(order),
    value: 'x\n'.repeat(sizes[index]),
  }));
  const topic = await topicWith(messages, { partitions: 4 });
  return { kafka: { ...topic, rowsPerMessage: 'lines' }, lines: sizes.reduce((a, b) => a + b) };
}

async function insertedRows(count) {
  const table = await warehouse([]);
  const rows = '(1, 0, 0)'.repeat(Math.round(count));
  await execute('clickhouse', `INSERT INTO ${table.table} VALUES ${rows}`);
  return partLogOf(table);
}

const even = await batched((index) => 9 + ((index * 7919) % 3));

test('lines are estimated from a sample, and the report has the interval', async () => {
  const report = await reconcile({ kafka: even.kafka, partLog: await insertedRows(even.lines) });
  const { accuracy, method, interval, messages } = report.stages.kafka;
  expect([report.verdict, accuracy, method, messages]).toEqual(['pass', 'estimate', 'sample', 40_000]);
  expect([interval.low < even.lines, even.lines < interval.high]).toEqual([true, true]);
  expect(report.checks.ingestion.summary).toMatch(/about [\d,]+ rows.* The estimate lies between/);
});

test('an estimate that straddles a limit is settled by a scan, or warns when the budget forbids one', async () => {
  const partLog = await insertedRows(even.lines * 0.989);
  expect(await reconcile({ kafka: even.kafka, partLog })).toMatchObject({
    verdict: 'fail',
    stages: { kafka: { rows: even.lines, accuracy: 'exact', method: 'scan' } },
  });
  const { checks } = await reconcile({ kafka: { ...even.kafka, budget: { time: '0' } }, partLog });
  expect(checks.ingestion).toMatchObject({
    verdict: 'warn',
    undecided: true,
    summary: expect.stringContaining('kafka.budget'),
  });
});

const uneven = await batched((index) => (index % 13_331 === 5100 ? 30_000 : 1));

test('a few very large messages among many small ones cause no page, whatever the budget', async () => {
  const { kafka, lines } = uneven;
  const partLog = await insertedRows(lines);
  expect(await reconcile({ kafka, partLog })).toMatchObject({
    verdict: 'pass',
    stages: { kafka: { rows: lines, method: 'scan' } },
  });
  for (const bytes of ['100KB', '1MB', '2MB']) {
    expect((await reconcile({ kafka: { ...kafka, budget: { bytes } }, partLog })).verdict).toMatch(/pass|warn/);
  }
});

test('a sink that drops only the very large messages fails', async () => {
  const report = await reconcile({ kafka: uneven.kafka, partLog: await insertedRows(39_997) });
  expect(report).toMatchObject({ verdict: 'fail', stages: { kafka: { rows: uneven.lines } } });
});

test('blank lines, CRLF and a missing last newline count as a sink counts them, and each line has its key', async () => {
  const values = ['{"id":9007199254740993}\r\n\r\n{"id":9007199254740992}', '\n{"id":"9007199254740993"}\n', ''];
  const topic = await topicWith(ordersOn(0, 3).map((order, index) => ({ ...toMessage(order), value: values[index] })));
  const { stages } = await reconcile({ kafka: { ...topic, rowsPerMessage: 'lines', key: 'id' } });
  expect(stages.kafka).toMatchObject({ messages: 3, rows: 3, repeatedRows: 1, keylessRows: 0 });
});

test("gzip, snappy, lz4 and zstd batches from Kafka's own producer all read, and no content is kept", async () => {
  const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
  const topics = await Promise.all(codecs.map(() => topicWith([])));
  const { java, classpath } = await installKafka();
  const targets = topics.map(({ topics: [topic] }, index) => `${topic}=${codecs[index]}`);
  const producer = promisify(execFile)(java, [
    '-XX:TieredStopAtLevel=1',
    '-cp',
    classpath,
    'Produce',
    servers.kafka.broker,
    ...targets,
  ]);
  const line = (id) => JSON.stringify({ id, note: SECRET });
  const input = ordersOn(0, 5000).map(({ id, at }, index) =>
    [Date.parse(at), id, `${line(id)}\\n${line(index % 4990)}`].join('\t'),
  );
  producer.child.stdin.end(input.join('\n'));
  await producer;

  for (const topic of topics) {
    const report = await reconcile({ kafka: { ...topic, rowsPerMessage: 'lines', countFrom: 'scan', key: 'id' } });
    expect(report.stages.kafka).toMatchObject({
      messages: 5000,
      rows: 10_000,
      repeatedRows: 10,
      keylessRows: 0,
      accuracy: 'exact',
    });
    expect(JSON.stringify(report)).not.toContain(SECRET);
  }
});
