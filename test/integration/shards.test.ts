import { describe, expect, test } from 'vitest';
import { run } from '../../lambda/run/run.ts';
import { compare, itemise, listed, ordersIn } from '../support/compared.ts';
import { DATE, ENGINES, execute, INSTANT, insert, NOON, SOURCES, uniqueName, writeConfig } from '../support/world.ts';

const orders = (ids) => ids.map((id) => [id, 10, NOON]);
const warehouse = (...ids) => ordersIn('clickhouse', orders(ids));

async function addShard(source, table, ids) {
  const engine = source === 'clickhouse' ? 'ENGINE = MergeTree ORDER BY id' : '';
  await execute(source, `CREATE TABLE ${table} (id BIGINT, amount DECIMAL(12, 2), at ${INSTANT[source]}) ${engine}`);
  if (ids.length > 0) await insert({ source, table }, orders(ids));
}

async function sharded(source, shards, prefix = uniqueName()) {
  for (const [index, ids] of shards.entries()) await addShard(source, `${prefix}_${index}`, ids);
  return { prefix, stage: { source, tables: [`${prefix}_%`], time: 'at', amount: 'amount', key: 'id' } };
}

describe.each(ENGINES)('shards in %s', (source) => {
  test('are one stage, without a view over them or a table that only LIKE would match', async () => {
    const { prefix, stage } = await sharded(source, [[1, 2], [], [3], [4], [5], [6]]);
    await execute(source, `CREATE VIEW ${prefix}_all AS SELECT * FROM ${prefix}_0`);
    await addShard(source, `${prefix}x0`, [7]);
    const business = { ...stage, tables: [...stage.tables, `${prefix}_0`] };
    const report = await itemise({ business, aggregate: await warehouse(1, 2, 3, 4, 5) }, { concurrency: 2 });
    expect(report.stages.business).toMatchObject({ rows: 6, amounts: [{ currency: null, amount: '60.00' }] });
    expect(report.stages.business.shards).toEqual(
      [2, 0, 1, 1, 1, 1].map((rows, index) => ({
        source,
        table: `${prefix}_${index}`,
        rows,
        amounts: rows ? [{ currency: null, amount: `${rows}0.00` }] : expect.any(Array),
      })),
    );
    expect(listed(report)).toEqual(['missing 6 -10']);
  });

  test('one that cannot be read is an error that names it, and no total', async () => {
    const { prefix, stage } = await sharded(source, [[1], [2], [3]]);
    await execute(source, `ALTER TABLE ${prefix}_1 RENAME COLUMN amount TO total`);
    for (const key of ['id', undefined]) {
      const report = await compare({ business: { ...stage, key }, aggregate: { ...(await warehouse(1, 3)), key } });
      expect(report.verdict).toBe('error');
      expect(report.stages.business).toBeUndefined();
      expect(report.errors).toMatchObject([
        { stage: 'business', source, message: expect.stringContaining(`the shard ${prefix}_1`) },
      ]);
    }
  });
});

test('a partitioned table in PostgreSQL counts once, whether or not the pattern matches its parent', async () => {
  const table = uniqueName();
  await execute(
    'postgres',
    `CREATE TABLE ${table} (id bigint, amount numeric, at timestamptz) PARTITION BY HASH (id);
    ${[0, 1].map((part) => `CREATE TABLE ${table}_${part} PARTITION OF ${table} FOR VALUES WITH (MODULUS 2, REMAINDER ${part})`).join(';')}`,
  );
  await insert({ source: 'postgres', table }, orders([1, 2, 3]));
  const aggregate = await warehouse(1, 2, 3);
  for (const tables of [`${table}%`, `${table}_%`]) {
    const business = { source: 'postgres', tables, time: 'at', amount: 'amount', key: 'id' };
    expect((await itemise({ business, aggregate })).verdict).toBe('pass');
  }
});

test('several sources, of different engines, are one stage, and a key that is in two shards is named', async () => {
  const { prefix, stage } = await sharded('mysql', [[1, 2], [3]]);
  await sharded('postgres', [[4, 2]], prefix);
  const report = await itemise({
    business: { ...stage, source: ['mysql', 'postgres'] },
    aggregate: await warehouse(1, 2, 2, 3, 4),
  });
  expect(report.checks.deviation).toMatchObject({ verdict: 'warn', value: '0' });
  expect(report.comparison.findings).toMatchObject([{ id: 'key-in-two-shards', stage: 'business', rows: 2 }]);
  expect(report.checks.deviation.summary).toContain(
    `key "2" is in ${prefix}_0 of mysql and in ${prefix}_0 of postgres`,
  );
});

test('a source that is down, a source without a match and a pattern without one are each named', async () => {
  const { stage } = await sharded('mysql', [[1]]);
  const aggregate = await warehouse(1);
  const sources = { locked: { ...SOURCES.mysql, password: 'wrong' } };
  const errorsOf = async (settings) =>
    (await compare({ business: { ...stage, ...settings }, aggregate }, { sources })).errors;
  expect(await errorsOf({ source: ['mysql', 'locked'] })).toMatchObject([{ source: 'locked', unreachable: true }]);
  expect(await errorsOf({ source: ['mysql', 'postgres'] })).toMatchObject([
    { source: 'postgres', message: `tables (${stage.tables}) matches no table that this user can see in postgres` },
  ]);
  expect(await errorsOf({ tables: [...stage.tables, 'no_such_%'] })).toMatchObject([
    { message: 'tables (no_such_%) matches no table that this user can see in mysql' },
  ]);
});

test('a shard that has gone since the night before is named, though the totals agree', async () => {
  const { prefix, stage } = await sharded('mysql', [[1], []]);
  const configFile = writeConfig({ business: stage, aggregate: await warehouse(1), allowEmpty: true });
  const night = async (date) => (await run({ configFile, date, scheduledAt: 0, variables: {}, page: false }))[0].report;
  expect((await night('2026-08-13')).verdict).toBe('pass');
  await execute('mysql', `DROP TABLE ${prefix}_1`);
  const report = await night(DATE);
  expect(report.verdict).toBe('warn');
  expect(report.stages.business.goneShards).toEqual([{ source: 'mysql', table: `${prefix}_1` }]);
  expect(JSON.stringify([report.checks, report.notes])).toContain(`${prefix}_1`);
  expect((await night('2026-08-15')).verdict).toBe('pass');
});

test('a table that two sources reach is an error, and is not counted twice', async () => {
  const { prefix, stage } = await sharded('mysql', [[1]]);
  const business = { ...stage, source: ['mysql', 'again'], tables: [`shop.${prefix}_%`] };
  const { errors } = await compare({ business, aggregate: await warehouse(1) }, { sources: { again: SOURCES.mysql } });
  expect(errors).toMatchObject([
    { message: expect.stringContaining(`${prefix}_0 of mysql and ${prefix}_0 of again are the same`) },
  ]);
});

test('when time runs out among the shards, totals that were read by themselves still decide', async () => {
  const prefix = uniqueName();
  const { table } = await ordersIn('postgres', orders([1]));
  // Only the statement for the first shard's rows selects a status, and it never ends.
  await execute(
    'postgres',
    `CREATE FUNCTION ${prefix}() RETURNS int STABLE LANGUAGE plpgsql AS $$BEGIN PERFORM pg_sleep(600); RETURN 1; END$$;
    CREATE VIEW ${prefix}_a AS SELECT *, CASE WHEN id > 0 THEN ${prefix}() END AS status FROM ${table};
    CREATE VIEW ${prefix}_b AS SELECT id + 1 AS id, amount, at, 1 AS status FROM ${table}`,
  );
  const stage = { time: 'at', amount: 'amount', key: 'id', columns: 'status' };
  const business = { ...stage, source: 'postgres', tables: [`${prefix}_a`, `${prefix}_b`] };
  const configFile = writeConfig(
    { business, aggregate: { ...(await warehouse(1)), columns: 'id' } },
    { concurrency: 1 },
  );
  const [{ report }] = await run({
    configFile,
    date: DATE,
    scheduledAt: 0,
    variables: {},
    page: false,
    timeoutMs: 5000,
  });
  expect(report).toMatchObject({ verdict: 'fail', errors: [], checks: { deviation: { value: '-0.5' } } });
  expect(report.comparison.unfinished).toContain('time limit');
});

test.each([0, 1])('shards that pad a key differently warn and name it, whichever is first: %i', async (padded) => {
  const prefix = uniqueName();
  for (const shard of [0, 1]) {
    const columns = `id ${shard === padded ? 'FixedString(9)' : 'String'}, amount Int32, at DateTime('UTC')`;
    await execute('clickhouse', `CREATE TABLE ${prefix}_${shard} (${columns}) ENGINE = MergeTree ORDER BY id`);
    await insert({ source: 'clickhouse', table: `${prefix}_${shard}` }, orders([`k${shard}`]));
  }
  const { checks, comparison } = await compare({
    business: await ordersIn('mysql', orders(['k0', 'k1']), { id: 'VARCHAR(9)' }),
    aggregate: { source: 'clickhouse', tables: `${prefix}_%`, time: 'at', amount: 'amount', key: 'id' },
    thresholds: { differingKeys: { rows: 0 } },
  });
  expect(checks.deviation).toMatchObject({ verdict: 'warn', value: '0' });
  expect(comparison.unfinished).toContain('key (id) has another kind of type than in another shard');
});
