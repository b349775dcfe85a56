import { expect, test } from 'vitest';
import { makeOrders } from '../../local/seed/orders.ts';
import { books, createTable, DAY, INSTANT, NOON, reconcile, verdicts, warehouse } from '../support/world.ts';

async function rawKeys(type, keys) {
  const stage = await createTable(
    'clickhouse',
    { at: INSTANT, a: type, b: type },
    keys.map((key) => [NOON, ...key]),
  );
  return reconcile({ raw: { ...stage, key: ['a', 'b'] } });
}

test.each(['mysql', 'postgres'])('ids above 2^53 that JavaScript would confuse are distinct (%s)', async (source) => {
  const orders = makeOrders(100, DAY).map((order, index) => ({ ...order, id: String(2n ** 62n + BigInt(index)) }));
  const business = { ...(await books(orders, source)), version: 'at' };
  const { stages } = await reconcile({
    business,
    aggregate: await warehouse([orders, [orders[1]]], 'ReplacingMergeTree'),
  });
  expect(stages).toMatchObject({
    business: { rows: 100 },
    raw: { rows: 101, repeatedRows: 1 },
    aggregate: { rows: 100 },
  });
});

test('raw rows alone are measured against their distinct keys, and the other checks are listed as not run', async () => {
  const report = await rawKeys('String', [
    ['1', '11'],
    ['11', '1'],
    ['1', '11'],
  ]);
  expect(report.checks).toMatchObject({ duplicates: { verdict: 'fail', value: '0.5' } });
  expect(report.skipped.map(({ check }) => check)).toEqual(['deviation', 'ingestion']);
});

test('a NULL is a value inside a composite key, but rows without any key are no repeats', async () => {
  const { stages } = await rawKeys('Nullable(Int32)', [
    [1, null],
    [1, null],
    [2, null],
    [null, null],
    [null, null],
  ]);
  expect(stages.raw).toMatchObject({ rows: 5, repeatedRows: 1, nullKeys: 2 });
  expect((await rawKeys('Nullable(Int32)', [[null, null]])).verdict).toBe('warn');
});

test('for rows of a finer grain, only repeats count', async () => {
  const lines = makeOrders(300, DAY, '10.00');
  const business = await books(makeOrders(100, DAY, '30.00'));
  const linesOf = async (...batches) => ({ ...(await warehouse(batches)), rowsPerBusinessRow: 'many' });
  expect(verdicts(await reconcile({ business, raw: await linesOf(lines) }))).toEqual({
    deviation: 'pass',
    duplicates: 'pass',
  });
  const replayed = await reconcile({ business, raw: await linesOf(lines, lines.slice(0, 6)) });
  expect(replayed.checks.duplicates).toMatchObject({ verdict: 'warn', value: '0.02' });
  expect(replayed.stages.raw.repeatedAmounts).toEqual([{ currency: null, amount: '60.00' }]);
});
