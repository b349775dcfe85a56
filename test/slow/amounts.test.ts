import { describe, expect, test } from 'vitest';
import { createTable, ENGINES, INSTANT, NOON, nullable, reconcile } from '../support/world.ts';

const amountsOf = (source, type, values) =>
  createTable(
    source,
    { at: INSTANT, amount: type },
    values.map((value) => [NOON, value]),
  ).then((stage) => ({ ...stage, amount: 'amount' }));
const dashboardOf = (...values) => amountsOf('clickhouse', 'DECIMAL(38, 3)', values);
const total = ({ amounts }) => amounts[0].amount;

describe.each(ENGINES)('%s', (source) => {
  test('a cent shows in a sum above 2^53', async () => {
    const business = await amountsOf(source, 'DECIMAL(38, 2)', ['9007199254740993.01', '9007199254740993.09']);
    const { stages, checks } = await reconcile({ business, aggregate: await dashboardOf('18014398509481986.11') });
    expect(total(stages.business)).toBe('18014398509481986.10');
    expect(checks.deviation).toMatchObject({ verdict: 'warn', summary: expect.stringContaining(' 0.01 too high') });
  });

  test('cents in 64-bit integers neither wrap nor round', async () => {
    const business = { ...(await amountsOf(source, 'BIGINT', Array(3).fill(2n ** 63n - 1n))), amountScale: 2 };
    const { stages, checks } = await reconcile({ business, aggregate: await dashboardOf('276701161105643274.21') });
    expect(total(stages.business)).toBe('276701161105643274.21');
    expect(checks.deviation.verdict).toBe('pass');
  });

  test.each(['DOUBLE PRECISION', 'FLOAT4'])('a %s is summed as the decimal that it shows', async (type) => {
    const business = await amountsOf(
      source,
      type === 'FLOAT4' ? { mysql: type, postgres: type, clickhouse: 'Float32' } : type,
      [19.99, 0.1, 0.2, 12345.67],
    );
    const { stages } = await reconcile({ business, aggregate: await dashboardOf('1') });
    expect(total(stages.business)).toBe('12365.96');
    expect(stages.business.notes).toEqual([expect.stringContaining('float')]);
  });

  test('two sums of NULL do not pass', async () => {
    const [business, aggregate] = await Promise.all(
      [source, 'clickhouse'].map((side) => amountsOf(side, nullable('DECIMAL(9, 2)'), [null])),
    );
    const { stages, checks } = await reconcile({ business, aggregate });
    expect([stages.business.nullAmounts, stages.aggregate.nullAmounts]).toEqual([1, 1]);
    expect(checks.deviation.verdict).toBe('warn');
  });

  test('text is not summed', async () => {
    const report = await reconcile({
      business: await amountsOf(source, 'VARCHAR(9)', ['1,50']),
      aggregate: await dashboardOf('1'),
    });
    expect(report).toMatchObject({
      verdict: 'error',
      errors: [{ message: expect.stringContaining('cast it to a decimal') }],
    });
  });

  test('on a day when refunds cancel sales, the gross is a steadier base', async () => {
    const pipeline = {
      business: await amountsOf(source, 'DECIMAL(9, 2)', [500, -500]),
      aggregate: await dashboardOf(500, -499),
    };
    expect((await reconcile(pipeline)).checks.deviation).toMatchObject({ verdict: 'fail', value: null });
    const gross = await reconcile({ ...pipeline, thresholds: { deviation: { base: 'gross' } } });
    expect(gross.checks.deviation).toMatchObject({ verdict: 'warn', value: '0.001' });
  });

  test('currencies are summed apart', async () => {
    const sideOf = async (side, rows) => ({
      ...(await createTable(
        side,
        { at: INSTANT, code: 'CHAR(4)', amount: 'DECIMAL(12, 2)' },
        rows.map((row) => [NOON, ...row]),
      )),
      amount: 'amount',
      currency: 'code',
    });
    const { stages, checks } = await reconcile({
      business: await sideOf(source, [
        ['USD', 99000],
        ['usd', 1000],
        ['EUR', 100],
      ]),
      aggregate: await sideOf('clickhouse', [
        ['USD', 100005],
        ['EUR', 95],
      ]),
    });
    expect(stages.business.amounts).toEqual([
      { currency: 'EUR', amount: '100.00' },
      { currency: 'USD', amount: '100000.00' },
    ]);
    expect(checks.deviation).toMatchObject({ verdict: 'fail', value: '-0.05' });
  });
});
