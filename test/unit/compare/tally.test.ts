import Big from 'big.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Currencies } from '../../../lambda/compare/currencies.ts';
import { IN_WINDOW, VALUES } from '../../../lambda/compare/format.ts';
import { Intake } from '../../../lambda/compare/intake.ts';
import { Kernel } from '../../../lambda/compare/kernel.ts';
import { Spool } from '../../../lambda/compare/spool.ts';
import { RunningTotals } from '../../../lambda/compare/tally.ts';
import { feed } from '../../support/batches.ts';
import { WINDOW } from '../../support/histories/keys.ts';

const layout = {
  time: { unitsPerSecond: 1 },
  keys: [{}],
  amount: {},
  amountScale: 0,
  hasCurrency: true,
  columns: [],
  dimensions: [],
};

const amount = fc
  .tuple(
    fc.nat(80).chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits))),
    fc.integer({ min: -30, max: 15 }),
  )
  .map(([digits, power]) => Big(`${digits}e${power}`).toFixed());
const row = fc.record({
  at: fc.constantFrom('2026-08-13 23:59:59', '2026-08-14 00:00:00', '2026-08-14 23:59:59', '2026-08-15 00:00:00'),
  amount: fc.option(amount),
  currency: fc.constantFrom(null, 'USD', 'EUR', 'JPY'),
});

test("the rows' totals are exact, by currency, and leave out the margins", () => {
  const holds = (rows) => {
    const kernel = Kernel.take();
    const spool = new Spool(kernel, 0);
    const matching = { layouts: [layout, layout], window: WINDOW, currencies: new Currencies(), kernel };
    const intake = new Intake(layout, matching, spool, { addsUp: true });
    feed(
      intake,
      rows.map(({ at, amount, currency }, key) => [at, String(key), amount, currency]),
    );
    spool.close();
    kernel.release();

    const inside = rows.filter(({ at }) => at.startsWith('2026-08-14'));
    const byCurrency = (amounts, size = (figure) => figure) => {
      const sums = {};
      for (const { currency, amount } of amounts)
        sums[currency] = size(Big(amount ?? 0))
          .plus(sums[currency] ?? 0)
          .toFixed();
      return sums;
    };
    const totals = intake.totals();
    expect(totals).toMatchObject({
      rows: inside.length,
      nullAmounts: inside.filter(({ amount }) => amount === null).length,
    });
    expect(byCurrency(totals.amounts)).toEqual(byCurrency(inside));
    expect(byCurrency(totals.grossAmounts)).toEqual(byCurrency(inside, (figure) => figure.abs()));
  };
  fc.assert(fc.property(fc.array(row, { maxLength: 600, size: 'max' }), holds), { seed: 20260814, numRuns: 40 });
});

test('a total beyond 2^53 loses no unit', () => {
  // Every row's amount is at address 0.
  const words = new Int32Array(VALUES);
  words.set([IN_WINDOW | (9 << 16), 999_999_999]);
  const tally = new RunningTotals();
  for (let batch = 0; batch < 20_000; batch++) tally.add(words, 499);
  expect(String(tally.totals().get(0).net).replace(/0{120}$/, '')).toBe(String(999_999_999n * 499n * 20_000n));
});
