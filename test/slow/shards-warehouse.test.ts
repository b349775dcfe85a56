// A warehouse of several ClickHouse tables, beside the books.
import { expect, test } from 'vitest';
import { createOrderTable, insertRows } from '../../local/seed/clickhouse.ts';
import { ordersOn } from '../support/topics.ts';
import { books, clickhouse, merge, reconcile, uniqueName, verdicts } from '../support/world.ts';

const orders = ordersOn(0, 100);
const business = await books(orders);
const [first, second] = [orders.slice(0, 50), orders.slice(50)];

/** Each shard is a list of inserts. */
async function sharded(shards, engine = 'MergeTree') {
  const stem = uniqueName();
  for (const [index, batches] of shards.entries()) {
    const table = `${stem}_${index}`;
    await createOrderTable(clickhouse, table, Array.isArray(engine) ? engine[index] : engine);
    for (const batch of batches) await insertRows(clickhouse, table, batch);
    if (engine !== 'MergeTree') await merge({ table });
  }
  return { source: 'clickhouse', tables: `${stem}_%`, time: 'at', key: 'id', amount: 'amount' };
}

test('healthy shards pass, and a replay that the last has merged away fails', async () => {
  const healthy = await sharded([[first], [], [second]], 'ReplacingMergeTree');
  expect(verdicts(await reconcile({ business, aggregate: healthy }))).toEqual({
    deviation: 'pass',
    duplicates: 'pass',
  });

  const replayed = await sharded([[first], [second, second.slice(40)]], 'ReplacingMergeTree');
  const { checks } = await reconcile({ business, aggregate: replayed });
  expect(checks).toMatchObject({ deviation: { verdict: 'pass' }, duplicates: { verdict: 'fail', value: '0.1' } });
});

test('keys in two shards fail though as many are lost, and get no script', async () => {
  const aggregate = await sharded([[first], [second.slice(10), first.slice(40)]]);
  const report = await reconcile({ business, aggregate });
  expect(report.checks.duplicates).toMatchObject({ verdict: 'fail', value: '0.1' });
  expect(report.repair).toBeUndefined();
  expect(JSON.stringify(report)).toContain('No repair could be planned: the stage has shards');
});

test('without the books, the shards are held against each other', async () => {
  const duplicatesOf = async (shards, more) =>
    (await reconcile({ raw: { ...(await sharded(shards)), ...more } })).checks.duplicates;
  expect((await duplicatesOf([[first], [second]])).verdict).toBe('pass');
  // One key is in all three, and twice in one of them.
  const shards = [[first], [second, [first[0]]], [[first[0], first[0]]]];
  expect(await duplicatesOf(shards, { key: ['toNullable(id)', 'at'] })).toMatchObject({
    verdict: 'warn',
    value: '0.03',
  });
  expect((await duplicatesOf(shards, { version: '1', where: `id != ${first[0].id}` })).verdict).toBe('pass');
});

test('shards of different engines leave what was merged away unknown', async () => {
  const aggregate = await sharded([[first], [second, second]], ['MergeTree', 'ReplacingMergeTree']);
  const { checks, stages } = await reconcile({ business, aggregate });
  expect([checks.duplicates.verdict, stages.raw.erased.meaning]).toEqual(['warn', 'unknown']);
});
