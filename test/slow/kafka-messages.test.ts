import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import avro from 'avsc';
import { afterAll, describe, expect, test } from 'vitest';
import { examineKafka } from '../../lambda/sources/kafka/examine.ts';
import { installNode24 } from '../../local/install/conda.ts';
import { repositoryRoot } from '../../local/install/folder.ts';
import { toMessage } from '../../local/seed/kafka.ts';
import { inBatches } from '../../local/seed/orders.ts';
import { framed, startSchemaRegistry } from '../../local/servers/schema-registry.ts';
import { causeIds, ordersOn, topicWith } from '../support/topics.ts';
import {
  books,
  DATE,
  partLogOf,
  reconcile,
  SOURCES,
  spawned,
  tieout,
  warehouse,
  writeConfig,
} from '../support/world.ts';

const PASSWORD = 'r3gistry-s3cret';
const registry = await startSchemaRegistry(`recon:${PASSWORD}`);
afterAll(registry.stop);
const schemaRegistry = { url: registry.address.url, user: 'recon', password: PASSWORD };
const withRegistry = (more) => ({
  sources: { kafka: { ...SOURCES.kafka, schemaRegistry: { ...schemaRegistry, ...more } } },
});

const orders = ordersOn(0, 600);
const business = await books(orders);
async function stagesHolding(rows) {
  const aggregate = await warehouse([rows]);
  return { business, aggregate, partLog: await partLogOf(aggregate) };
}
const [whole, lacking] = [await stagesHolding(orders), await stagesHolding(orders.slice(30))];

const AVRO = { type: 'record', name: 'Order', fields: [{ name: 'id', type: 'long' }] };
const avroId = registry.register('orders-value', { schema: JSON.stringify(AVRO) });
const protoId = registry.register('proto-value', {
  schemaType: 'PROTOBUF',
  schema: 'syntax = "proto3"; message Order { sint64 id = 1; }',
});
const jsonId = registry.register('json-value', { schemaType: 'JSON', schema: '{"type":"object"}' });
// Avro's long and Protobuf's sint64 are written alike.
const zigzag = (id) => avro.Type.forSchema('long').toBuffer(Number(id));
const asLong = (id) => Buffer.from(BigInt(id).toString(16).padStart(16, '0'), 'hex');

const WRITTEN = {
  Avro: ({ id }) => ({ value: framed(avroId, zigzag(id)) }),
  Protobuf: ({ id }) => ({ value: framed(protoId, Buffer.from([0, 8]), zigzag(id)) }),
  'framed JSON': (order) => ({ value: framed(jsonId, Buffer.from(JSON.stringify(order))) }),
  'an Avro key': ({ id }) => ({ key: framed(avroId, zigzag(id)) }),
  'a long key': ({ id }) => ({ key: asLong(id) }),
};
const topicIn = (format, rows = orders) =>
  topicWith(
    rows.map((row) => ({ ...toMessage(row), ...WRITTEN[format](row) })),
    { partitions: 2 },
  );

const doctorOn = async (stage, { sources } = { sources: SOURCES }) =>
  (await examineKafka(sources.kafka, { ...stage, key: stage.key && [stage.key] }, new AbortController().signal)).filter(
    ({ status }) => status !== 'ok',
  );

test.each([
  ['Avro', { key: 'id' }, withRegistry()],
  ['Protobuf', { key: 'id' }, withRegistry()],
  ['framed JSON', { key: 'id' }, undefined],
  ['an Avro key', { key: 'key.id' }, withRegistry()],
  ['a long key', { key: 'key', keyFormat: 'long' }, undefined],
])('with %s, a loss is put on the hop that made it, and repeats are counted', async (format, settings, config) => {
  const [all, some, repeated] = await Promise.all(
    [orders, orders.slice(30), [...orders, ...orders.slice(-60)]].map(async (rows) => ({
      ...(await topicIn(format, rows)),
      ...settings,
    })),
  );
  const bySink = await reconcile({ ...lacking, kafka: all }, config);
  expect([bySink.stages.kafka.lookup, causeIds(bySink)]).toEqual([{ sought: 30, found: 30 }, ['sink-loss']]);
  const byProducer = await reconcile({ ...lacking, kafka: some }, config);
  expect([byProducer.stages.kafka.lookup, byProducer.diagnosis.hop]).toEqual([{ sought: 30, found: 0 }, 'producer']);
  expect(await reconcile({ kafka: repeated }, config)).toMatchObject({
    verdict: 'fail',
    stages: { kafka: { repeatedRows: 60, keylessRows: 0 } },
  });
  expect(await doctorOn(all, config)).toEqual([]);
});

test('a message of 12 MB is read, with every digit of its id', async () => {
  const [{ timestamp }] = orders.map(toMessage);
  const note = JSON.stringify('a "quoted" 1234567890123456789 '.repeat(12e6 / 33));
  // A double holds all three as one number.
  const ids = ['9223372036854775801', '9223372036854775802', '9223372036854775801'];
  const messages = ids.map((id, index) => ({ timestamp, value: `{"note":${index ? null : note},"id":${id}}` }));
  const topic = await topicWith(messages, { settings: { 'max.message.bytes': '13000000' }, batchSize: 1 });
  const { stages, errors } = await reconcile({ kafka: { ...topic, key: 'id' } });
  expect(errors).toEqual([]);
  expect(stages.kafka).toMatchObject({ rows: 3, repeatedRows: 1, keylessRows: 0, accuracy: 'exact' });
});

describe('messages that cannot be decoded', async () => {
  const kafka = { ...(await topicIn('Avro')), key: 'id' };
  const [empty, down] = [await startSchemaRegistry(), await startSchemaRegistry()];
  afterAll(empty.stop);
  await down.stop();

  test.each([
    ['no schemaRegistry', undefined, /set schemaRegistry/],
    ['a registry that is down', withRegistry(down.address), /registry could not be read.*ECONNREFUSED/],
    ['a wrong password', withRegistry({ password: `${PASSWORD}!` }), /refused the login/],
    ['another registry', withRegistry(empty.address), /has no schema 1/],
  ])('with %s, the cause is named, and the producer is not blamed', async (_, config, cause) => {
    const lossy = await reconcile({ ...lacking, kafka }, config);
    expect([lossy.diagnosis.hop, causeIds(lossy)]).toEqual(['sink', ['sink-loss']]);
    expect(lossy.stages.kafka.lookup.inconclusive).toMatch(cause);
    const alone = await reconcile({ kafka }, config);
    expect(alone.checks.duplicates).toMatchObject({
      verdict: 'warn',
      undecided: true,
      summary: expect.stringMatching(cause),
    });
    expect(JSON.stringify([lossy, alone])).not.toContain(PASSWORD);
    expect(await doctorOn(kafka, config)).toMatchObject([{ status: 'fail', message: expect.stringMatching(cause) }]);
  });

  test('damaged messages are not taken for rows that were never sent', async () => {
    const messages = orders.map((order, index) => ({
      ...toMessage(order),
      value: WRITTEN.Avro(order).value.subarray(0, index < 30 ? -1 : undefined),
    }));
    const report = await reconcile(
      { ...lacking, kafka: { ...(await topicWith(messages)), key: 'id', countFrom: 'scan' } },
      withRegistry(),
    );
    expect(causeIds(report)).toEqual(['sink-loss']);
    expect(report.stages.kafka.notes).toEqual([
      expect.stringMatching(/30 rows in Kafka, from offset 0 of \w+\/0,.* do not fit their schema/),
    ]);
  });

  test('the doctor notices keys that are numbers, and a field that is not there', async () => {
    const topic = await topicIn('a long key');
    for (const config of [undefined, withRegistry()])
      expect(await doctorOn({ ...topic, key: 'key' }, config)).toMatchObject([
        { fix: expect.stringContaining('keyFormat: long') },
      ]);
    expect(await doctorOn({ ...topic, key: 'order_id' })).toMatchObject([
      { status: 'fail', message: expect.stringContaining('missing from') },
    ]);
  });
});

describe("Avro and Protobuf, with the registry's password from a variable", async () => {
  const topics = (await Promise.all([topicIn('Avro'), topicIn('Protobuf')])).flatMap((topic) => topic.topics);
  const file = writeConfig(
    { kafka: { source: 'kafka', topics, key: 'id' } },
    withRegistry({ password: '${REGISTRY}' }),
  );
  const decoded = { verdict: 'pass', stages: { kafka: { rows: 1200, keylessRows: 0 } } };

  test('are decoded by the bundled command', async () => {
    const args = ['run', '--config', file, '--date', DATE, '--json'];
    const { status, stdout } = await tieout(args, { REGISTRY: PASSWORD });
    expect([status, JSON.parse(stdout)]).toMatchObject([0, decoded]);
  });

  test("are decoded by the Lambda's bundle", async () => {
    const bundle = JSON.stringify(join(repositoryRoot, 'dist/lambda/index.js'));
    const invoke = `require(${bundle}).handler({ date: '${DATE}' }, { getRemainingTimeInMillis: () => 900_000 })`;
    const env = { REGISTRY: PASSWORD, LAMBDA_TASK_ROOT: dirname(file) };
    expect(await spawned(join(await installNode24(), 'node'), ['--eval', invoke], { env })).toMatchObject({
      status: 0,
    });
    const stored = readFileSync(join(dirname(file), 'reports/gmv', DATE, 'report.json'), 'utf8');
    expect(JSON.parse(stored)).toMatchObject(decoded);
  });
});

describe('JSON arrays of one to four rows', async () => {
  const arraysOf = (rows) =>
    [...inBatches(rows, 10)].flatMap((ten) => [ten.slice(0, 1), ten.slice(1, 3), ten.slice(3, 6), ten.slice(6)]);
  const messagesOf = (rows) =>
    arraysOf(rows).map((array) => ({ ...toMessage(array[0]), key: 'shop-1', value: JSON.stringify(array) }));
  const topic = await topicWith(messagesOf(orders));
  const declared = { ...topic, rowsPerMessage: 'array', key: 'id' };
  const firstRows = await stagesHolding(arraysOf(orders).map(([first]) => first));

  test.each([undefined, 'id', 'key'])('without the setting, and with the key %s, warn and name it', async (key) => {
    const report = await reconcile({ ...whole, kafka: { ...topic, key } });
    expect([report.verdict, causeIds(report)]).toEqual(['warn', []]);
    expect(report.checks.ingestion).toMatchObject({
      undecided: true,
      summary: expect.stringContaining('rowsPerMessage: array'),
    });
    expect(await doctorOn(topic)).toMatchObject([{ status: 'warn', fix: 'set rowsPerMessage: array' }]);
  });

  test('a sink that writes one row of each passes only if that is declared', async () => {
    const verdictWith = async (rowsPerMessage) =>
      (await reconcile({ partLog: firstRows.partLog, kafka: { ...topic, rowsPerMessage } })).verdict;
    expect([await verdictWith(undefined), await verdictWith('array'), await verdictWith(1)]).toEqual([
      'warn',
      'fail',
      'pass',
    ]);
  });

  test('with it, a healthy day passes, a loss is looked up, and repeats are counted by row', async () => {
    expect(await reconcile({ ...whole, kafka: declared })).toMatchObject({
      verdict: 'pass',
      stages: { kafka: { messages: 240, rows: 600 } },
    });
    expect((await reconcile({ ...lacking, kafka: declared })).stages.kafka.lookup).toEqual({ sought: 30, found: 30 });
    const replayed = await topicWith(messagesOf([...orders, ...orders.slice(-60)]));
    for (const key of ['id', 'key'])
      expect((await reconcile({ kafka: { ...declared, ...replayed, key } })).stages.kafka).toMatchObject({
        rows: 660,
        repeatedRows: 60,
      });
    expect(await doctorOn(declared)).toEqual([]);
  });

  test('an array that is cut short is named, and is no loss', async () => {
    const messages = messagesOf(orders).map((message, index) => ({
      ...message,
      value: message.value.slice(0, index < 12 ? -5 : undefined),
    }));
    const { checks } = await reconcile({
      partLog: lacking.partLog,
      kafka: { ...(await topicWith(messages)), rowsPerMessage: 'array' },
    });
    expect(checks.ingestion).toMatchObject({
      verdict: 'warn',
      summary: expect.stringContaining('12 messages could not be counted'),
    });
  });

  test('a large topic is estimated from a sample', async () => {
    const many = ordersOn(0, 50_000);
    const kafka = { ...(await topicWith(messagesOf(many))), rowsPerMessage: 'array' };
    const { verdict, stages } = await reconcile({ kafka, partLog: await partLogOf(await warehouse([many])) });
    expect([verdict, stages.kafka.method]).toEqual(['pass', 'sample']);
    expect([stages.kafka.interval.low < 50_000, stages.kafka.interval.high > 50_000]).toEqual([true, true]);
  });
});

test("Debezium's updates, deletes and tombstones are neither repeats nor a loss", async () => {
  const eventsOf = (order, index) => {
    const [created, changed] = [order, { ...order, amount: '1.00' }];
    const steps = [
      ['c', null, created],
      ...(index % 5
        ? []
        : [
            ['u', created, changed],
            ['d', changed, null],
          ]),
    ];
    const values = steps.map(([op, before, after], step) =>
      JSON.stringify({ before, after, source: { file: 'b.1', pos: 3 * index + step }, op }),
    );
    return [...values, ...(index % 5 ? [] : [null])].map((value) => ({
      ...toMessage(order),
      key: `{"id":${order.id}}`,
      value,
    }));
  };
  const kafka = { ...(await topicWith(orders.flatMap(eventsOf), { partitions: 3 })), key: 'key.id' };
  expect(await reconcile({ kafka, partLog: await partLogOf(await warehouse([ordersOn(0, 840)])) })).toMatchObject({
    verdict: 'pass',
    stages: {
      kafka: { rows: 840, tombstones: 120, repeatedRows: 0, changes: { creates: 600, updates: 120, deletes: 120 } },
    },
  });
});
