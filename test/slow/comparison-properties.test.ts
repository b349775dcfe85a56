// Seeded days of random faults, against a comparison that holds every row in memory.
import Big from 'big.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { itemise, LINES, listed } from '../support/compared.ts';
import { createTable, DAY, ENGINES, INSTANT } from '../support/world.ts';

const TEXT = { mysql: 'VARCHAR(300) CHARACTER SET utf8mb4', postgres: 'text', clickhouse: 'String' };
const HOUR = 3_600_000;
const EDGES = [DAY.from, DAY.to].flatMap((edge) => [-HOUR - 1, -HOUR, -1, 0, HOUR - 1, HOUR].map((by) => edge + by));
const time = fc.oneof(fc.constantFrom(...EDGES), fc.integer({ min: DAY.from, max: DAY.to - 1 }));
const cents = fc.oneof(fc.bigInt(-3n, 3n), fc.bigInt(-(10n ** 5n), 10n ** 5n), fc.bigInt(-(10n ** 30n), 10n ** 30n));
const currency = fc.constantFrom('USD', 'EUR');
const key = fc.tuple(
  fc.constantFrom(1n, 11n, 111n, -1n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 63n - 1n),
  fc.constantFrom('', '1', '11', 'a', 'A', 'á', 'a ', '订单', '😀', '=1+1', 'NULL', 'x'.repeat(300)),
);
const copy = fc.record({ at: time, cents, currency, times: fc.constantFrom(2n, 3n) }, { requiredKeys: [] });
const order = fc.record({
  key,
  row: fc.record({ at: time, cents, currency }),
  inBooks: fc.constantFrom(true, true, true, false),
  copies: fc.oneof(fc.constant([{}]), fc.constant([{}, {}]), fc.array(copy, { maxLength: 3 })),
});
const day = fc.uniqueArray(order, { selector: ({ key }) => key.join('|'), minLength: 40, maxLength: 70 });

const inWindow = ({ at }) => at >= DAY.from && at < DAY.to;
const inMargin = (row) => !inWindow(row) && row.at >= DAY.from - HOUR && row.at < DAY.to + HOUR;
const sum = (rows) => rows.reduce((total, row) => total + row.cents, 0n);
const money = (amount) => Big(String(amount)).div(100).toFixed();

function kindOf(books, held, summing) {
  const [ours, theirs] = [books.filter(inWindow), held.filter(inWindow)];
  if (theirs.length === 0) return held.some(inMargin) ? 'timing' : 'missing';
  if (ours.length === 0) {
    const [book, late] = [books.find(inMargin), held.filter(inMargin)];
    if (!book) return 'extra';
    if (late.length === 0) return 'timing';
    const same = theirs.filter((row) => row.currency === book.currency);
    return same.length > 0 && sum(same) === book.cents ? 'duplicated' : 'extra';
  }
  if (theirs.length > 1) return 'duplicated';
  const [{ cents, currency }] = ours;
  const isMultiple = cents !== 0n && theirs[0].cents % cents === 0n && theirs[0].cents / cents > 1n;
  return summing && isMultiple && theirs[0].currency === currency ? 'duplicated' : 'changed';
}

function naive(orders, summing) {
  return orders.flatMap(({ key, books, held }) =>
    ['EUR', 'USD'].flatMap((currency) => {
      const [ours, theirs] = [books, held].map((rows) => rows.filter((r) => inWindow(r) && r.currency === currency));
      const effect = sum(theirs) - sum(ours);
      const agrees = effect === 0n && (theirs.length === ours.length || (summing && theirs.length === 0));
      return agrees ? [] : [{ kind: kindOf(books, held, summing), key, currency, effect: money(effect) }];
    }),
  );
}

/** What a Summing table sorted by key, time and currency makes of its rows. */
function summed(rows) {
  const sums = new Map();
  for (const row of rows) {
    const id = `${row.at} ${row.currency}`;
    sums.set(id, { ...row, cents: row.cents + (sums.get(id)?.cents ?? 0n) });
  }
  return [...sums.values()].filter((row) => row.cents !== 0n);
}

async function stageOf(source, orders, side, engine) {
  const columns = { id: 'BIGINT', part: TEXT, at: INSTANT, code: 'VARCHAR(3)', amount: 'DECIMAL(38, 2)' };
  const rows = orders.flatMap((order) =>
    order[side].map(({ at, cents, currency }) => [
      ...order.key,
      new Date(at).toISOString().replace('T', ' ').replace('Z', ''),
      currency,
      money(cents),
    ]),
  );
  const table = await createTable(source, columns, rows, engine);
  return { ...table, key: ['id', 'part'], amount: 'amount', currency: 'code' };
}

const CASES = ENGINES.flatMap((source) => [false, true].map((summing) => ({ source, summing })));

test.each(CASES)('books in $source, summing $summing: every difference is the naive one', async (setting) => {
  const { source, summing } = setting;
  const kinds = new Set();
  const holds = async (drawn) => {
    const orders = drawn.map(({ key, row, inBooks, copies }) => {
      const sent = copies.map(({ times = 1n, ...changes }) => ({ ...row, cents: row.cents * times, ...changes }));
      return { key, books: inBooks ? [row] : [], sent, held: summing ? summed(sent) : sent };
    });
    const engine = summing ? 'SummingMergeTree(amount) ORDER BY (id, part, at, code)' : undefined;
    const report = await itemise({
      business: await stageOf(source, orders, 'books'),
      aggregate: await stageOf('clickhouse', orders, 'sent', engine),
    });

    const differences = naive(orders, summing);
    expect(listed(report)).toEqual(listed({ differences }));
    expect(report.comparison.differingKeys).toBe(new Set(differences.map(({ key }) => key)).size);
    for (const lines of report.bridge) {
      const own = differences.filter(({ currency }) => currency === lines.currency);
      expect(LINES.map((line) => lines[line].rows)).toEqual(
        LINES.map((line) => own.filter(({ kind }) => kind === line).length),
      );
      expect(lines.gross).toBe(own.reduce((total, { effect }) => total.plus(Big(effect).abs()), Big(0)).toFixed(2));
      const hours = report.comparison.byHour.filter(({ currency }) => currency === lines.currency);
      expect(hours.reduce((total, { net }) => total.plus(net), Big(0)).toFixed(2)).toBe(lines.net);
    }
    for (const { kind } of differences) kinds.add(kind);
  };
  const seed = 20260814 + CASES.indexOf(setting);
  await fc.assert(fc.asyncProperty(day, holds), { seed, numRuns: 8, endOnFailure: true });
  expect(kinds.size).toBe(5);
});
