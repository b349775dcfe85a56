// Ordinary variations of a table's design, on which the verdict must stay the same.
import { describe, expect, test } from 'vitest';
import { insertRows } from '../../local/seed/clickhouse.ts';
import { inBatches, makeOrders } from '../../local/seed/orders.ts';
import { aroundMerge, filled } from '../support/tables.ts';
import { causeIds } from '../support/topics.ts';
import {
  books,
  clickhouse,
  createTable,
  DAY,
  execute,
  INSTANT,
  merge,
  NOON,
  partLogOf,
  reconcile,
  topicOf,
  verdicts,
  warehouse,
} from '../support/world.ts';

const orders = makeOrders(1000, DAY, '50.00');
const business = await books(orders);
const dayBefore = (count) =>
  makeOrders(count, { from: DAY.from - 86_400_000, to: DAY.from }, '50.00').map((row) => ({
    ...row,
    id: `500${row.id}`,
  }));
const UNDECIDED = { verdict: 'warn', undecided: true };

describe.each(['PARTITION BY toYYYYMM(at)', ''])('partitions that hold other days: %j', (partitioning) => {
  const engine = `ReplacingMergeTree ${partitioning} ORDER BY id`;

  test('a replay that can be placed in the day fails, merged or not', async () => {
    const aggregate = await filled(engine, [dayBefore(1), orders, orders.slice(0, 500)]);
    const reports = await aroundMerge({ business, aggregate });
    expect(reports.map(({ checks }) => [checks.duplicates.verdict, checks.duplicates.value])).toEqual([
      ['fail', '0.5'],
      ['fail', '0.498'],
    ]);
  });

  test('one that cannot be placed is undecided, and says what would settle it', async () => {
    const aggregate = await filled(engine, [dayBefore(2000), ...inBatches([...orders, ...orders.slice(0, 500)], 250)]);
    const [, { verdict, checks }] = await aroundMerge({ business, aggregate });
    expect(verdict).toBe('warn');
    expect(checks.duplicates).toMatchObject({
      ...UNDECIDED,
      settledBy: ['daily-partitions'],
      summary: expect.stringContaining("To settle it, partition the table by the business's day."),
    });
  });

  test('a day without a replay passes', async () => {
    const aggregate = await filled(engine, [dayBefore(1), ...inBatches(orders, 250)]);
    expect((await aroundMerge({ business, aggregate })).map(({ verdict }) => verdict)).toEqual(['pass', 'pass']);
  });

  test("another day's replay does not fail this one", async () => {
    const aggregate = await filled(engine, [dayBefore(500), dayBefore(500), orders]);
    const [before, after] = await aroundMerge({ business, aggregate });
    expect([before.verdict, after.checks.duplicates]).toMatchObject(['pass', UNDECIDED]);
  });

  test('a replay into a Summing table is placed by the books', async () => {
    const aggregate = await filled(`SummingMergeTree(amount) ${partitioning} ORDER BY id`, [
      dayBefore(2000),
      orders,
      orders.slice(0, 80),
    ]);
    for (const { checks } of await aroundMerge({ business, raw: aggregate }, aggregate))
      expect(checks.duplicates).toMatchObject({ verdict: 'fail', value: '0.08' });
  });
});

describe('on a table without partitions, by the time of each insert', () => {
  const dated = (rows, at) => rows.map((row) => ({ ...row, at: new Date(at).toISOString() }));
  const [own, others] = [orders.slice(0, 500), dayBefore(500)];

  /** Judges a window of one second, which begins between the two lists of inserts. */
  async function across(before, after) {
    const raw = await filled('ReplacingMergeTree ORDER BY id', []);
    const start = Math.ceil(Date.now() / 1000) * 1000 + 15_000;
    for (const batch of before(start)) await insertRows(clickhouse, raw.table, batch);
    await expect.poll(Date.now, { timeout: 60_000 }).toBeGreaterThan(start);
    for (const batch of after(start)) await insertRows(clickhouse, raw.table, batch);
    await merge(raw);
    const [from, to] = [start, start + 1000].map((instant) => new Date(instant).toISOString());
    return (await reconcile({ raw }, {}, { from, to })).checks.duplicates;
  }

  test("other rows' earlier replay and rows moved into the window pass, and a replay written ahead does not", async () => {
    const [earlier, moved, ahead] = await Promise.all([
      across(
        () => [others, others],
        (start) => [dated(own, start)],
      ),
      across(
        () => [own, others.slice(0, 5)],
        (start) => [dated(own, start)],
      ),
      across(
        (start) => [dated(own, start), dated(own, start)],
        (start) => [dated(others, start + 1000)],
      ),
    ]);
    const passed = { verdict: 'pass', summary: expect.stringContaining('erases 500 rows') };
    expect({ earlier, moved, ahead }).toMatchObject({ earlier: passed, moved: passed, ahead: UNDECIDED });
  });
});

test.each([
  ['a TTL', 'ReplacingMergeTree ORDER BY id TTL toDate(at) + INTERVAL 50 YEAR', {}],
  ['no key', 'ReplacingMergeTree ORDER BY id', { key: undefined }],
])('a merged replay does not pass behind %s, and a healthy day does', async (_, engine, settings) => {
  const judged = async (batches) =>
    (await aroundMerge({ business, aggregate: { ...(await filled(engine, batches)), ...settings } }))[1];
  expect((await judged([orders, orders.slice(0, 500)])).checks.duplicates).toMatchObject(UNDECIDED);
  expect((await judged(inBatches(orders, 500))).verdict).toBe('pass');
});

test('a delete excuses no more erased rows than are missing', async () => {
  const aggregate = await filled('ReplacingMergeTree ORDER BY id', [orders, orders.slice(0, 500)]);
  await merge(aggregate);
  await execute('clickhouse', `DELETE FROM ${aggregate.table} WHERE id = 1000`);
  await merge(aggregate);
  expect((await reconcile({ business, aggregate })).checks.duplicates).toMatchObject(UNDECIDED);
});

describe('a roll-up by shop', () => {
  const shops = (amount) => makeOrders(10, DAY, amount);
  const rolledUp = (inserts) => filled('SummingMergeTree(amount) ORDER BY id', Array(inserts).fill(shops('100.00')));

  test.each([{}, { key: undefined }])('is no repeat for being filled by three inserts: %j', async (settings) => {
    const pipeline = {
      business: { ...(await books(shops('300.00'))), ...settings },
      aggregate: { ...(await rolledUp(3)), ...settings },
    };
    for (const report of await aroundMerge(pipeline)) {
      expect(report).toMatchObject({ verdict: 'pass', causes: [] });
      expect(report.repair).toBeUndefined();
    }
  });

  test('fails by its totals when an insert comes again, and offers no script', async () => {
    for (const report of await aroundMerge({ business: await books(shops('300.00')), aggregate: await rolledUp(4) })) {
      expect(report.checks).toMatchObject({ deviation: { verdict: 'fail' }, duplicates: UNDECIDED });
      expect(report.repair).toBeUndefined();
    }
  });

  test('repeats when it is named as raw, which takes one row for each key', async () => {
    const { checks } = await reconcile({ business: await books(shops('300.00')), raw: await rolledUp(3) });
    expect(checks.duplicates).toMatchObject({ verdict: 'fail', value: '2' });
  });
});

describe('sales and refunds that net to zero', () => {
  const netting = orders.slice(0, 100).map((order, index) => ({ ...order, amount: index % 2 ? '-50.00' : '50.00' }));

  test.each([
    ['an empty table', 'MergeTree', [], {}],
    ['an empty table without keys', 'MergeTree', [], { key: undefined }],
    ['an empty Summing table', 'SummingMergeTree(amount)', [], {}],
    ['a table with one of each', 'MergeTree', [netting.slice(0, 2)], {}],
  ])('fail against %s', async (_, engine, batches, settings) => {
    const report = await reconcile({
      business: await books(netting),
      aggregate: { ...(await warehouse(batches, engine)), ...settings },
    });
    expect(report).toMatchObject({
      verdict: 'fail',
      checks: { deviation: { summary: expect.stringContaining('net to zero') } },
    });
  });

  test('fail against fewer raw rows without keys, but not against fewer rows that may be their sums', async () => {
    const aggregate = { ...(await warehouse([netting.slice(0, 2)], 'MergeTree')), key: undefined };
    const pipeline = { business: await books(netting), aggregate };
    expect((await reconcile({ ...pipeline, raw: aggregate })).checks.deviation.verdict).toBe('fail');
    expect((await reconcile(pipeline)).checks.deviation).toMatchObject({ ...UNDECIDED, settledBy: ['compared-keys'] });
  });

  test('fail against an empty roll-up when the raw table is empty too', async () => {
    const [raw, aggregate] = [await warehouse([]), await warehouse([], 'SummingMergeTree(amount)')];
    const pipeline = { business: { ...(await books(netting)), key: undefined }, raw, aggregate };
    expect((await reconcile(pipeline)).checks.deviation.verdict).toBe('fail');
  });

  test('do not fail a roll-up that has summed them away', async () => {
    const stage = await createTable(
      'clickhouse',
      { at: INSTANT, amount: 'Decimal(18, 2)' },
      [
        [NOON, 50],
        [NOON, -50],
      ],
      'SummingMergeTree ORDER BY at',
    );
    const report = await reconcile({ business: await books(netting), aggregate: { ...stage, amount: 'amount' } });
    expect(report.checks.deviation).toMatchObject(UNDECIDED);
  });
});

test('a replay by the producer that one insert sums away is named at both ends', async () => {
  const sent = [...orders.slice(0, 600), ...orders.slice(0, 60)];
  const aggregate = await warehouse([sent], 'SummingMergeTree(amount)');
  const pipeline = {
    business: await books(orders.slice(0, 600)),
    kafka: await topicOf(sent),
    partLog: await partLogOf(aggregate),
    aggregate,
  };
  for (const key of [undefined, 'id']) {
    const report = await reconcile({ ...pipeline, kafka: { ...pipeline.kafka, key } });
    expect(verdicts(report)).toEqual({ deviation: 'fail', duplicates: 'fail', ingestion: 'pass' });
    expect([report.diagnosis.hop, ...causeIds(report)]).toEqual([
      'producer',
      'upstream-replay',
      'summing-amplification',
    ]);
  }
});
