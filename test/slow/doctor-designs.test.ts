import { expect, test } from 'vitest';
import { doctor, failures, warningsOn } from '../support/doctor.ts';
import { createTable, execute, INSTANT, uniqueName } from '../support/world.ts';

const COLUMNS = { id: 'UInt64', at: 'DateTime', amount: 'Decimal(18, 2)', ver: 'UInt64', gone: 'UInt8' };
const SOUND = 'MergeTree PARTITION BY toDate(at) ORDER BY id';
const sound = await inWarehouse(SOUND);

async function inWarehouse(engine, columns = {}) {
  return { ...(await createTable('clickhouse', { ...COLUMNS, ...columns }, [], engine)), key: 'id', amount: 'amount' };
}

async function warnings(pipeline) {
  const findings = await doctor({ aggregate: sound, ...pipeline });
  expect(failures(findings)).toEqual([]);
  return warningsOn(findings, Object.keys(pipeline)[0]).map(({ message, fix }) => `${message} ${fix}`);
}

const one = (text) => [expect.stringContaining(text)];

test('a sound table has no warning', async () => {
  expect(await warnings({ aggregate: sound })).toEqual([]);
});

test('a Summing table, also behind a materialized view', async () => {
  const aggregate = await inWarehouse('SummingMergeTree ORDER BY (at, id)');
  expect(await warnings({ aggregate })).toEqual(one('each replayed batch is added again'));
  const view = uniqueName();
  await execute('clickhouse', `CREATE MATERIALIZED VIEW ${view} TO ${aggregate.table} AS SELECT * FROM ${sound.table}`);
  expect(await warnings({ aggregate: { ...aggregate, table: view } })).toEqual(
    one(`${aggregate.table} adds up its rows`),
  );
});

test("an engine's version that the configuration does not name", async () => {
  const aggregate = await inWarehouse('ReplacingMergeTree(ver, gone) ORDER BY (at, id)');
  expect(await warnings({ aggregate })).toEqual(one('Set version: ver and deleted: gone.'));
  expect(await warnings({ aggregate: { ...aggregate, version: 'at' } })).toEqual(one('may choose different rows'));
  expect(await warnings({ aggregate: { ...aggregate, version: 'ver' } })).toEqual([]);
});

test('a version that is the time of the insert may be named as insertedAt', async () => {
  const aggregate = await inWarehouse('ReplacingMergeTree(ver) ORDER BY (at, id)', { ver: 'DateTime DEFAULT now()' });
  expect(await warnings({ aggregate })).toEqual(one('Set insertedAt: ver'));
  expect(await warnings({ aggregate: { ...aggregate, insertedAt: 'ver' } })).toEqual([]);
});

test('versions that can cross partitions', async () => {
  const aggregate = {
    ...(await inWarehouse('ReplacingMergeTree(ver) PARTITION BY toDate(at) ORDER BY id')),
    version: 'ver',
  };
  expect(await warnings({ aggregate })).toEqual(one('partitioned by at, which is not part of the key'));
  expect(await warnings({ aggregate: { ...aggregate, key: ['id', 'at'] } })).toEqual([]);
  const writtenOnce = await inWarehouse('ReplacingMergeTree PARTITION BY toDate(at) ORDER BY id');
  expect(await warnings({ aggregate: writtenOnce })).toEqual([]);
});

test('a float amount', async () => {
  expect(await warnings({ aggregate: await inWarehouse(SOUND, { amount: 'Float64' }) })).toEqual(one('is a float'));
});

test.each(['mysql', 'postgres', 'clickhouse'])('a time without an index in %s, and its fix', async (source) => {
  const table = await createTable(source, { id: 'BIGINT', at: INSTANT }, [], 'MergeTree ORDER BY (id, at)');
  const business = { ...table, amount: 'id' };
  const [warning, ...others] = warningsOn(await doctor({ business, aggregate: sound }), 'business');
  expect([warning.message, ...others]).toEqual(one('No index finds a day by at'));
  for (const statement of warning.fix.split(';').filter(Boolean)) await execute(source, statement);
  expect(await warnings({ business })).toEqual([]);
});

test.each(['mysql', 'postgres'])('in %s, an index counts only where it finds the day', async (source) => {
  const stage = await createTable(source, { id: 'BIGINT', state: 'INT', at: INSTANT, paid: INSTANT }, []);
  await execute(source, `CREATE INDEX ${uniqueName()} ON ${stage.table} (state, at)`);
  await execute(source, `CREATE INDEX ${uniqueName()} ON ${stage.table} (paid)`);
  const { table, ...business } = { ...stage, amount: 'id' };
  const query = `SELECT id, paid AS at FROM ${table} UNION ALL SELECT id, paid FROM ${table}`;
  expect(await warnings({ business: { ...business, table } })).toEqual(one('No index'));
  expect(await warnings({ business: { ...business, table, where: 'state = 1' } })).toEqual([]);
  expect(await warnings({ business: { ...business, table, time: 'DATE(paid)' } })).toEqual(one('a bare column'));
  expect(await warnings({ business: { ...business, query } })).toEqual([]);
  expect(
    await warnings({ business: { ...business, query: `SELECT id, at + INTERVAL '1' HOUR AS at FROM ${table}` } }),
  ).toEqual(one('No index'));
});

test.each([
  ['mysql', 'datetime', '(TO_DAYS(at)) (PARTITION rest VALUES LESS THAN MAXVALUE)'],
  ['postgres', 'timestamp', '(at)'],
])('in %s, partitions by time serve as its index', async (source, type, ranges) => {
  const table = uniqueName();
  await execute(source, `CREATE TABLE ${table} (id int, at ${type}) PARTITION BY RANGE ${ranges}`);
  expect(await warnings({ business: { source, table, time: 'at', amount: 'id' } })).toEqual([]);
});
