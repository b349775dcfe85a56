// The smallest histories on which a property has failed.
import { describe, expect, test } from 'vitest';
import { decide } from '../../../lambda/verdict/decide.ts';
import { reportOf } from '../../support/evidence.ts';
import { simulate } from '../../support/histories/simulate.ts';
import { WITHHOLDINGS } from '../../support/histories/withhold.ts';

/** An order is an amount, or its amounts in turn. The day is inserted at once, and merged. */
async function evidenceOf(orders, setUp, { faults = {}, otherDay, without, ...layout } = {}) {
  const { evidence } = await simulate({
    history: { orders: orders.map((order) => (order.amounts ? order : { amounts: [order].flat() })), faults, otherDay },
    setUp: { hasKeys: true, ...setUp },
    layout: {
      partitioning: 'day',
      spelling: 'number',
      optimizesOnInsert: false,
      batches: [{ rows: 100 }],
      endsMerged: true,
      ...layout,
    },
  });
  return without ? WITHHOLDINGS[without](evidence) : evidence;
}

const reported = async (...day) => reportOf(await evidenceOf(...day));
const firstRows = (rows = 1) => ({ at: 0, rows, after: 0 });
const undecided = (...settledBy) => ({ verdict: 'warn', undecided: true, settledBy });

describe('what a Summing table drops in a merge', () => {
  const summing = { engine: 'summing' };

  test('is no repeat when it is a row of zero', async () => {
    expect(await reported([5000, 0], summing)).toMatchObject({
      verdict: 'pass',
      checks: { duplicates: { summary: expect.stringContaining('dropped 1 row on insert or in merges') } },
      stages: { raw: { erased: { rows: 0, zeroOrRepeatedRows: 1 } } },
    });
  });

  test("is none when it is a roll-up's sale and its refund", async () => {
    expect((await reported([5000, [5000, 0]], { engine: 'roll-up' })).verdict).toBe('pass');
  });

  test('is said to be uncounted when a lost row of zero hides a replayed one', async () => {
    const faults = { producerLoss: firstRows(), producerReplay: firstRows() };
    const { checks } = await reported([0, 0, 5000], summing, { faults });
    expect(checks.duplicates.summary).toContain('drops rows of zero as well as repeats');
  });

  test('proves no fail while the books cannot be read', async () => {
    expect((await reported([5000, 0], summing, { without: 'the business stage' })).verdict).toBe('error');
  });

  test('is counted as far as the books show repeats', async () => {
    const { checks } = await reported([5000, 0], summing, { faults: { sinkReplay: firstRows() } });
    expect(checks.duplicates).toMatchObject({ verdict: 'fail', value: '0.5' });
  });

  test.each([
    ['a row of zero', [0, 5000], true, 1],
    ['a sale and a refund, without keys', [5000, -5000, 1], false, 2],
  ])('does not pass when it is a replay of %s', async (_, orders, hasKeys, rows) => {
    const { checks } = await reported(orders, { ...summing, hasKeys }, { faults: { sinkReplay: firstRows(rows) } });
    expect(checks.duplicates).toMatchObject({ verdict: 'warn', undecided: true });
  });
});

describe('a topic that could not be scanned for repeats', () => {
  const withKey = (engine) => ({ engine, kafka: { hasKey: true } });
  const without = 'the scan of Kafka';

  test.each([
    ['has erased rows among updates', 'collapsing', [[5000, 1]], true],
    ['leaves deleted rows out', 'versioned', [{ amounts: [1], isDeleted: true }, 5000], false],
  ])('is undecided where the table %s', async (_, engine, orders, endsMerged) => {
    const faults = { producerReplay: firstRows() };
    expect((await reported(orders, withKey(engine), { faults, endsMerged })).verdict).toBe('fail');
    const { checks } = await reported(orders, withKey(engine), { faults, endsMerged, without });
    expect(checks.duplicates).toMatchObject(undecided('kafka-repeats'));
  });

  test('costs nothing where the table shows every repeat', async () => {
    expect((await reported([5000], withKey('replacing'), { without })).verdict).toBe('pass');
  });
});

test.each([
  ['the business stage', 'compared-keys'],
  ['the comparison', 'compared-keys'],
  ['the earlier reports', 'earlier-reports'],
])("a refill of the day before's loss does not fail this day without %s", async (without, need) => {
  const day = { otherDay: { when: 'refill', rows: 1 }, without };
  const { checks } = await reported([[5000, 1]], { engine: 'versioned', kafka: {} }, day);
  expect(checks.ingestion).toMatchObject(undecided(need));
});

test.each([
  ['a table without a key', { engine: 'plain', hasKeys: false }, {}],
  ['a roll-up without query_log', { engine: 'roll-up' }, { without: 'query_log', optimizesOnInsert: true }],
])('the repeats that are possible in %s take in those that it cannot show', async (_, setUp, day) => {
  const faults = { sinkReplay: firstRows(3) };
  const evidence = await evidenceOf([5000, 1, 1999, [1, 2]], setUp, { faults, batches: [{ rows: 7 }], ...day });
  expect(decide(evidence).flow.repeats.possible.high).toBeGreaterThanOrEqual(3);
});

test("a merged replay that hides in an estimate's error is undecided, where it would be beyond the books' limit", async () => {
  const setUp = { engine: 'versioned', kafka: { estimate: { below: 0, above: 1, at: 0 } } };
  const { checks } = await reported(Array(19).fill([1, 2, 3, 4, 5]), setUp, {
    faults: { sinkReplay: firstRows() },
  });
  expect(checks).toMatchObject({ duplicates: undecided('kafka-repeats') });
});

test('a day whose rows all cancel on insert does not fail without query_log', async () => {
  const day = { optimizesOnInsert: true, without: 'query_log' };
  const { checks } = await reported([[5000, 0]], { engine: 'roll-up', kafka: {} }, day);
  expect(checks.ingestion).toMatchObject(undecided('system-logs'));
});
