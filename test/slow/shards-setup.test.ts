// What init proposes for columns and shards, and what doctor says of them.
import { expect, test } from 'vitest';
import { init } from '../../lambda/commands/init/write.ts';
import { doctor, failures, warningsOn } from '../support/doctor.ts';
import { initAndRun, newFile, WAREHOUSE } from '../support/init.ts';
import { createTable, execute, insert, NOON, SOURCES, servers, uniqueName } from '../support/world.ts';

const ORDER = { id: 'BIGINT', at: 'TIMESTAMP', amount: 'DECIMAL(9, 2)' };
const STAGE = { time: 'at', key: 'id', amount: 'amount' };
const copyOf = (ids) =>
  createTable(
    'clickhouse',
    { order_id: 'Int64', at: "DateTime('UTC')", amount: 'Decimal(9, 2)' },
    ids.map((id) => [id, NOON, 5]),
    'MergeTree ORDER BY at',
  );

/** One order in each table, whose id is its place in the list, from `firstId` on. */
async function shards(source, tables, firstId = 0) {
  const definition =
    source === 'clickhouse'
      ? "(id Int64, at DateTime('UTC'), amount Decimal(9, 2)) ENGINE = MergeTree ORDER BY at"
      : '(id bigint PRIMARY KEY, at timestamp, amount decimal(9, 2))';
  for (const [index, table] of tables.entries()) {
    await execute(source, `CREATE TABLE ${table} ${definition}`);
    await insert({ source, table }, [[firstId + index, NOON, 5]]);
  }
}

const on = (findings, stage) => findings.filter(({ subject }) => subject === `pipelines.gmv.${stage}`);

test.each(['mysql', 'postgres'])(
  'init compares the columns of %s that should agree, and names the rest',
  async (source) => {
    const books = await createTable(
      source,
      {
        ...ORDER,
        id: 'BIGINT PRIMARY KEY',
        status: 'VARCHAR(9)',
        tax: 'DECIMAL(9, 2)',
        coupon: 'VARCHAR(9)',
        email: 'VARCHAR(9)',
        fee: 'INT',
        channel: 'INT',
        version: 'INT',
        note: 'TEXT',
      },
      [[1, NOON, 5, 'paid', 0.5, null, 'a@b.c', 150, 1, 7, 'x']],
    );
    const columns = {
      Tax: 'Decimal(18, 4)',
      status: "Enum8('paid' = 1)",
      coupon: 'String',
      email: 'String',
      fee: 'Decimal(9, 2)',
      channel: 'String',
      version: 'UInt8',
    };
    const copy = await createTable('clickhouse', { ...ORDER, at: "DateTime('UTC')", ...columns }, [
      [1, NOON, 5, 0.5, 'paid', '', 'a@b.c', 1.5, 'web', 1],
    ]);
    const { business, aggregate, report, text } = await initAndRun(books, copy.table);
    expect([business.columns, aggregate.columns]).toEqual([
      ['status', 'tax'],
      ['status', 'Tax'],
    ]);
    expect(text).toMatch(/# left out: coupon \(holds NULL.*\), email \(would show in reports\), fee \(unit.*\)\n/);
    expect(report).toMatchObject({ verdict: 'pass', comparison: { columns: [{ keys: 0 }, { keys: 0 }] } });
  },
);

test('init only suggests columns where the books are updated and the warehouse is not', async () => {
  const columns = { ...ORDER, id: 'BIGINT PRIMARY KEY', status: 'VARCHAR(9)', updated_at: 'TIMESTAMP' };
  const books = await createTable('mysql', columns, [[1, NOON, 5, 'shipped', NOON]]);
  const copy = await createTable('clickhouse', { ...ORDER, at: "DateTime('UTC')", status: 'String' }, [
    [1, NOON, 5, 'paid'],
  ]);
  const { report, text } = await initAndRun(books, copy.table);
  expect(text.match(/# columns: # \[status\], if updates/g)).toHaveLength(2);
  expect(report.verdict).toBe('pass');
});

test('init finds the numbered siblings of a table, and no table that only starts like them', async () => {
  const stem = `${uniqueName()}_order`;
  await shards(
    'mysql',
    ['0', '1', '10', '11'].map((end) => `${stem}_${end}`),
  );
  const copy = await copyOf([0, 1, 2, 3]);
  const proposed = async (table) => {
    const { business, report } = await initAndRun({ source: 'mysql', table }, copy.table);
    expect([report.verdict, report.stages.business.rows]).toEqual(['pass', 4]);
    return business.tables;
  };
  expect(await proposed(`${stem}_10`)).toEqual([`${stem}_%`]);
  await shards('mysql', [`${stem}_item_0`]);
  expect(await proposed(stem)).toEqual([`${stem}_0`, `${stem}_1%`]);
});

test('init leaves a numbered table alone when the warehouse has its twin', async () => {
  const stem = uniqueName();
  await shards('postgres', [`${stem}_2025`, `${stem}_2026`]);
  await shards('clickhouse', [`${stem}_2025`]);
  const { business, report } = await initAndRun({ source: 'postgres', table: `${stem}_2025` });
  expect([business.table, report.verdict]).toEqual([`${stem}_2025`, 'pass']);
});

test('init takes patterns on both sides, and several databases', async () => {
  const stem = uniqueName();
  await execute('mysql', `CREATE DATABASE ${stem}; GRANT SELECT ON ${stem}.* TO recon`);
  await shards('mysql', [`${stem}_a`, `${stem}.${stem}_b`]);
  await shards('clickhouse', [`${stem}_x`, `${stem}_y`]);
  const urls = [SOURCES.mysql.url, SOURCES.mysql.url.replace('/shop', `/${stem}`)];
  const pattern = `${stem}_%`;
  const written = await initAndRun({ source: 'mysql', table: pattern }, pattern, { business: urls });
  expect(written.business).toMatchObject({ source: ['business', 'business_2'], tables: [pattern] });
  expect(written.sources.business_2).toEqual({ type: 'mysql', url: urls[1], password: '${BUSINESS_PASSWORD}' });
  expect(written.report).toMatchObject({ pipeline: stem, verdict: 'pass', stages: { aggregate: { rows: 2 } } });

  const refused = (flags) =>
    init(
      { config: newFile(), business: urls, warehouse: WAREHOUSE, businessTable: pattern, ...flags },
      { BUSINESS_PASSWORD: SOURCES.mysql.password },
    );
  await expect(refused({ businessTable: `${stem}_a%` })).rejects.toThrow('--business number 2: it matches no table');
  await expect(refused({ business: [urls[0], urls[0]] })).rejects.toThrow('names one database twice');
});

test('doctor says each thing once for all shards, and names the shard that differs', async () => {
  const stem = uniqueName();
  const tables = Array.from({ length: 12 }, (_, index) => `${stem}_${index}`);
  await shards('mysql', tables);
  await execute('mysql', `ALTER TABLE ${stem}_7 RENAME COLUMN amount TO amout; CREATE INDEX i ON ${stem}_0 (at)`);
  const findings = await doctor({
    business: { source: 'mysql', tables: [`${stem}_%`, `${stem}_old%`], ...STAGE },
    aggregate: { ...(await copyOf([])), ...STAGE, key: 'order_id' },
  });
  const [matched, readable, unindexed, broken, unmatched, ...others] = on(findings, 'business');
  expect(matched.message).toContain(`matches 12 tables in mysql: from ${stem}_0 to ${stem}_11`);
  expect(readable.message).toMatch(/_0 can be read.* The same goes for 10 other shards: .* and 7 more\.$/);
  expect(unindexed.fix.match(/CREATE INDEX/g)).toHaveLength(10);
  expect(broken).toMatchObject({ status: 'fail', fix: 'Did you mean amout?' });
  expect(broken.message).toContain(`In ${stem}_7: amount (amount)`);
  expect(unmatched).toMatchObject({ status: 'fail', message: expect.stringContaining(`(${stem}_old%) matches no`) });
  expect(others).toEqual([]);
});

test.each([
  [
    'mysql',
    (user) => `CREATE USER ${user} IDENTIFIED BY 'pw'`,
    (user) => `${servers.mysql.url.replace('/shop', `/${user}`)}`,
  ],
  ['postgres', (user) => `CREATE USER ${user} PASSWORD 'pw'`, () => servers.postgres.url],
])("in %s, doctor's grants cover the shards that the user cannot read or see", async (source, createUser, urlOf) => {
  const user = uniqueName();
  await execute(source, createUser(user));
  await execute(source, `CREATE ${source === 'postgres' ? 'SCHEMA' : 'DATABASE'} ${user}`);
  await shards(
    source,
    ['t_0', 't_1', 't_2'].map((table) => `${user}.${table}`),
  );
  await execute(source, `GRANT SELECT ON ${user}.t_0 TO ${user}`);
  const pipeline = {
    business: { source: 'own', tables: source === 'postgres' ? `${user}.t_%` : 't_%', ...STAGE },
    aggregate: { ...(await copyOf([])), ...STAGE, key: 'order_id' },
  };
  const sources = { own: { type: source, url: urlOf(user), user, password: 'pw' } };
  const grants = async () =>
    on(await doctor(pipeline, { sources }), 'business').flatMap(({ fix }) => fix?.match(/GRANT [^;]+/g) ?? []);
  const asked = await grants();
  expect(asked).not.toEqual([]);
  for (const grant of asked) await execute(source, grant);
  const findings = on(await doctor(pipeline, { sources }), 'business');
  expect(findings[0].message).toContain('matches 3 tables');
  expect(findings.filter(({ status, fix }) => status === 'fail' || fix?.includes('GRANT'))).toEqual([]);
});

test('doctor tries every source of a stage', async () => {
  const table = uniqueName();
  await shards('mysql', [table]);
  const aggregate = { ...(await copyOf([])), ...STAGE, key: 'order_id' };
  const failed = async (rows) =>
    failures(await doctor({ business: { source: ['mysql', 'postgres'], ...rows, ...STAGE }, aggregate }));
  expect(await failed({ table })).toMatchObject([
    { message: expect.stringMatching(/^In postgres: .* does not exist/) },
  ]);
  expect(await failed({ tables: `${table}%` })).toMatchObject([
    { message: expect.stringMatching(/see in postgres\.$/) },
  ]);
  expect((await failed({ table: `${table}%` }))[0].fix).toBe('Write a pattern as tables, not as table.');
});

test('doctor names a pair of columns that cannot be compared, and a measure that cannot be summed', async () => {
  const books = await createTable('mysql', { ...ORDER, status: 'INT', tax: 'DOUBLE' }, []);
  const copy = await createTable('clickhouse', { ...ORDER, state: 'String', tax: 'Decimal(9, 2)' }, []);
  const examine = (ours, theirs) =>
    doctor({ business: { ...books, ...STAGE, ...ours }, aggregate: { ...copy, ...STAGE, ...theirs } });
  const measures = { vat: 'tax' };
  const unlike = await examine({ columns: ['tax', 'status'], measures }, { columns: ['tax', 'state'], measures });
  expect(failures(unlike)).toMatchObject([{ message: expect.stringMatching(/columns.*status.*state/) }]);
  expect(warningsOn(unlike, 'business').at(-1).message).toMatch(/^measures.vat \(tax\) is a float/);
  const wrong = await examine({ columns: 'stauts', measures }, { columns: 'state', measures: { vat: 'state' } });
  expect(failures(wrong)).toMatchObject([
    { message: expect.stringMatching(/^columns \(stauts\)/), fix: 'Did you mean status?' },
    { message: expect.stringContaining('measures.vat (state) is of type String') },
  ]);
});
