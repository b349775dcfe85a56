import { insertRows } from '../../local/seed/clickhouse.ts';
import { clickhouse, createTable, INSTANT, merge, reconcile } from './world.ts';

export async function filled(engine, batches, columns = {}) {
  const stage = await createTable(
    'clickhouse',
    { id: 'UInt64', at: INSTANT, amount: 'Decimal(18, 2)', ...columns },
    [],
    engine,
  );
  for (const batch of batches) await insertRows(clickhouse, stage.table, batch);
  return { ...stage, key: 'id', amount: 'amount' };
}

/** The reports before the table's parts are merged, and after. */
export async function aroundMerge(pipeline, table = pipeline.aggregate) {
  const before = await reconcile(pipeline);
  await merge(table);
  return [before, await reconcile(pipeline)];
}
