import { describe, expect, test } from 'vitest';
import { createTable, ENGINES, INSTANT, insert, merge, NOON, nullable, reconcile, verdicts } from '../support/world.ts';

const COLUMNS = {
  id: 'BIGINT',
  at: INSTANT,
  amount: 'DECIMAL(9, 2)',
  status: 'VARCHAR(9)',
  v: 'INT UNSIGNED',
  gone: 'UInt8',
};
const SETTINGS = { key: 'id', amount: 'amount', where: "status = 'paid'", version: 'v', deleted: 'gone' };
const portable = { ...COLUMNS, v: 'INT', gone: { mysql: 'TINYINT', postgres: 'boolean', clickhouse: 'UInt8' } };

const change = (first, last, { at = NOON, amount = 10, status = 'paid', v = 2, gone = '0' }) =>
  Array.from({ length: last - first + 1 }, (_, index) => [first + index, at, amount, status, v, gone]);

const created = change(1, 100, { v: 1 });
const changes = [
  ...change(1, 30, { amount: 20 }),
  ...change(31, 40, { gone: '1' }),
  ...change(41, 45, { status: 'void' }),
  ...change(46, 50, { at: '2026-08-15 01:00:00' }),
  // A tombstone that carries nothing but its key.
  ...change(51, 52, { at: '1971-01-01 00:00:00', amount: 0, status: '', gone: '1' }),
];
const current = [...change(1, 30, { amount: 20 }), ...change(53, 100, { v: 1 })];
const TRUTH = { rows: 78, amounts: [{ amount: '1080.00' }] };

async function reconcileLog(engine, batches, prepare = () => {}) {
  const table = await createTable('clickhouse', COLUMNS, [], engine);
  for (const batch of batches) await insert(table, batch);
  await prepare(table);
  const business = { ...(await createTable('mysql', portable, current)), amount: 'amount' };
  return reconcile({ business, aggregate: { ...table, ...SETTINGS } });
}

describe.each([
  'ReplacingMergeTree(v) ORDER BY id',
  'ReplacingMergeTree(v, gone) PARTITION BY toDate(at) ORDER BY id',
  'ReplacingMergeTree PARTITION BY toDate(at) ORDER BY (at, id, v)',
  'MergeTree ORDER BY at',
])('a CDC table on %s', (engine) => {
  test.each([
    ['before', undefined],
    ['after', merge],
  ])('passes with updates and deletes, %s its merges', async (_, prepare) => {
    const report = await reconcileLog(engine, [created, changes], prepare);
    expect(report).toMatchObject({ verdict: 'pass', stages: { raw: { ...TRUTH, repeatedRows: 0 }, aggregate: TRUTH } });
  });

  test('fails on a replay, of current and of superseded versions', async () => {
    const report = await reconcileLog(engine, [created, changes, [...created.slice(0, 3), ...created.slice(-3)]]);
    expect(report.stages).toMatchObject({ raw: { rows: 84, repeatedRows: 6 }, aggregate: TRUTH });
    expect(verdicts(report)).toEqual({ deviation: 'pass', duplicates: 'fail' });
  });
});

test('the same version with other values is no repeat, and a delete wins the tie', async () => {
  const tied = [...change(1, 10, { amount: 15 }), ...change(200, 200, {}), ...change(200, 200, { gone: '1' })];
  const { stages } = await reconcileLog('MergeTree ORDER BY id', [created, changes, tied]);
  expect(stages.raw).toMatchObject({ ...TRUTH, repeatedRows: 0 });
});

test.each(ENGINES)(
  'versioned books in %s count the newest version of each key, and each row without one',
  async (source) => {
    const keyless = [1, 2].map((v) => [null, NOON, 0, 'paid', v, '0']);
    const log = await createTable(source, { ...portable, id: nullable('BIGINT') }, [
      ...changes,
      ...keyless,
      ...created,
    ]);
    const aggregate = { ...(await createTable('clickhouse', COLUMNS, current)), amount: 'amount' };
    const { stages } = await reconcile({ business: { ...log, ...SETTINGS, key: ['id', 'id + 1'] }, aggregate });
    expect(stages.business).toMatchObject({ ...TRUTH, rows: 80 });
  },
);

test('old versions that survive FINAL are not passed over in silence', async () => {
  const { checks } = await reconcileLog('ReplacingMergeTree(v) ORDER BY (amount, at, id)', [created, changes], merge);
  expect(checks.deviation).toMatchObject({
    verdict: 'warn',
    summary: expect.stringMatching(/Old versions survive FINAL.* 115 rows, 1,450.00/),
  });
});

test('rows of one version that differ in another column warn, unless that column records the insert', async () => {
  const columns = { id: 'UInt64', at: INSTANT, v: 'UInt32', other: 'UInt32', seen: 'DateTime64(6) DEFAULT now64(6)' };
  const table = await createTable('clickhouse', columns, []);
  for (const other of [1, 2])
    await insert({ ...table, table: `${table.table} (id, at, v, other)` }, [[7, NOON, 1, other]]);
  const raw = { ...table, key: 'id', version: 'v' };
  expect(await reconcile({ raw })).toMatchObject({
    verdict: 'warn',
    stages: { raw: { rows: 1, repeatedRows: 0, conflictingKeys: 1 } },
  });
  expect(await reconcile({ raw: { ...raw, insertedAt: 'other' } })).toMatchObject({
    verdict: 'fail',
    stages: { raw: { rows: 2, repeatedRows: 1, conflictingKeys: 0 } },
  });
});

test.each(ENGINES)('a deleted flag held as text in %s needs a condition', async (source) => {
  const table = await createTable(source, { at: INSTANT, gone: 'VARCHAR(5)' }, [
    [NOON, 'true'],
    [NOON, 'false'],
  ]);
  const aggregate = await createTable('clickhouse', { at: INSTANT }, [[NOON]]);
  const refused = await reconcile({ business: { ...table, deleted: 'gone' }, aggregate });
  expect(refused.errors).toMatchObject([
    { message: expect.stringContaining("write a condition, such as gone = 'true'") },
  ]);
  expect((await reconcile({ business: { ...table, deleted: "gone = 'true'" }, aggregate })).verdict).toBe('pass');
});
