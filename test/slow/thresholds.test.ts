import { describe, expect, test } from 'vitest';
import { inBatches, makeOrders } from '../../local/seed/orders.ts';
import { createPager } from '../support/aws.ts';
import { allStages, books, DATE, DAY, reconcile, verdicts, warehouse } from '../support/world.ts';

const orders = makeOrders(1000, DAY, '50.00');

async function reconcileAndPage(pipeline) {
  const pager = await createPager();
  const report = await reconcile(pipeline, { pager: pager.arn }, { date: DATE, page: true });
  return { report, pages: await pager.pages() };
}

describe.each(['mysql', 'postgres'])('with the books in %s', (source) => {
  test('a clean day passes all three checks, and pages nobody', async () => {
    const { report, pages } = await reconcileAndPage(
      await allStages(orders, inBatches(orders, 300), 'ReplacingMergeTree', source),
    );
    const money = { rows: 1000, amounts: [{ currency: null, amount: '50000.00' }], accuracy: 'exact' };
    expect(report).toMatchObject({
      schemaVersion: 1,
      pipeline: 'gmv',
      date: DATE,
      verdict: 'pass',
      window: { from: '2026-08-14T00:00:00Z', to: '2026-08-15T00:00:00Z', timezone: 'UTC' },
      stages: {
        business: money,
        kafka: { rows: 1000, messages: 1000, accuracy: 'exact' },
        partLog: { rows: 1000, accuracy: 'exact' },
        raw: { ...money, repeatedRows: 0 },
        aggregate: money,
      },
      skipped: [],
    });
    expect(verdicts(report)).toEqual({ deviation: 'pass', duplicates: 'pass', ingestion: 'pass' });
    expect(pages).toEqual([]);
  });

  test.each([
    [50, '0.05', 'warn', 0],
    [51, '0.051', 'fail', 1],
  ])('%i rows replayed into a Replacing table is %s: %s', async (replayed, value, verdict, pageCount) => {
    const pipeline = await allStages(orders, [orders, orders.slice(0, replayed)], 'ReplacingMergeTree', source);
    const { report, pages } = await reconcileAndPage(pipeline);
    expect(report.checks).toMatchObject({
      deviation: { verdict: 'pass' },
      duplicates: { verdict, value },
      ingestion: { verdict, value },
    });
    expect(pages).toHaveLength(pageCount);
  });

  test.each([
    ['550.00', '0.01', 'warn', 0],
    ['550.01', '0.0100002', 'fail', 1],
    ['-450.00', '-0.01', 'warn', 0],
    ['-450.01', '-0.0100002', 'fail', 1],
  ])('an order of 50.00 shown as %s is %s: %s', async (amount, value, verdict, pageCount) => {
    const aggregate = await warehouse([orders.with(0, { ...orders[0], amount })]);
    const { report, pages } = await reconcileAndPage({ business: await books(orders, source), aggregate });
    expect(report).toMatchObject({ verdict, checks: { deviation: { verdict, value } } });
    expect(pages).toHaveLength(pageCount);
  });

  test('6% lost together with 6% doubled fails, though every total agrees', async () => {
    const report = await reconcile(await allStages(orders, [orders.slice(60), orders.slice(-60)], 'MergeTree', source));
    expect(verdicts(report)).toEqual({ deviation: 'warn', duplicates: 'fail', ingestion: 'pass' });
    expect(report).toMatchObject({
      verdict: 'fail',
      checks: { deviation: { value: '0' }, duplicates: { value: '0.06' } },
    });
  });
});

test('a day that is empty on both sides pages as an error, unless allowEmpty', async () => {
  const pipeline = await allStages([], [], 'MergeTree');
  const refused = await reconcileAndPage(pipeline);
  expect(verdicts(refused.report)).toEqual({ deviation: 'error', duplicates: 'error', ingestion: 'error' });
  expect(refused.pages).toMatchObject([{ Message: expect.stringContaining('allowEmpty') }]);
  expect(await reconcileAndPage({ ...pipeline, allowEmpty: true })).toMatchObject({
    report: { verdict: 'pass' },
    pages: [],
  });
});

test('allowEmpty does not excuse one empty side', async () => {
  const report = await reconcile({ business: await books([]), aggregate: await warehouse([orders]), allowEmpty: true });
  expect(report.checks.deviation).toMatchObject({ verdict: 'fail', value: null });
});
