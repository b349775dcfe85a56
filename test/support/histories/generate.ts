// Histories of one day, and the set-ups on which they are played. Amounts are in cents.
import fc from 'fast-check';

const sometimes = (arbitrary, otherwise, weight = 3) =>
  fc.oneof({ arbitrary: fc.constant(otherwise), weight }, { arbitrary, weight: 1 });
const upTo = (max, min = 0) => fc.noBias(fc.integer({ min, max }));
const oneOf = (...values) => fc.noBias(fc.constantFrom(...values));
const listOf = (item, minLength, maxLength) => fc.array(item, { minLength, maxLength, size: 'max' });

// Few distinct amounts, so that faults often cancel in the totals.
const amount = oneOf(5000, 5000, 5000, 5000, 1999, 1, -5000, 0);

/** An order's amounts in turn: each after the first is an update. */
const order = fc.record({
  amounts: fc.tuple(amount, sometimes(listOf(amount, 1, 2), [])).map(([first, later]) => [first, ...later]),
  isDeleted: sometimes(fc.constant(true), false, 9),
});

/** A run of rows, which begins `at` percent into their stream. A replay of it comes `after` so many further rows. */
const run = (rows = fc.oneof(upTo(3, 1), upTo(20, 1))) => fc.record({ at: upTo(99), rows, after: upTo(40) });

const faults = fc.oneof(
  { arbitrary: fc.constant({}), weight: 3 },
  ...['producerLoss', 'producerReplay', 'sinkLoss', 'sinkReplay'].map((kind) => fc.record({ [kind]: run() })),
  fc.record({ producerLoss: run(), producerReplay: run(), sinkLoss: run(), sinkReplay: run() }, { requiredKeys: [] }),
  fc
    .tuple(oneOf('producerLoss', 'sinkLoss'), oneOf('producerReplay', 'sinkReplay'), upTo(3, 1))
    .chain(([loss, replay, rows]) => fc.record({ [loss]: run(fc.constant(rows)), [replay]: run(fc.constant(rows)) })),
);

/** A `refill` is the day before's lost rows, which someone inserts during this day. */
const otherDay = fc.record({ when: oneOf('before', 'after', 'refill'), rows: upTo(40, 1), replayed: upTo(10) });

export const histories = fc.record({
  // The first order stays, since a day with empty books is an error by design.
  orders: listOf(order, 1, 45).map(([first, ...rest]) => [{ ...first, isDeleted: false }, ...rest]),
  faults,
  otherDay: sometimes(otherDay, undefined, 1),
});

export const ENGINES = ['plain', 'replacing', 'versioned', 'summing', 'roll-up', 'collapsing'];

/** What a verdict may depend on. An estimate's interval reaches so many rows below and above the truth. */
export const setUps = fc
  .record({
    engine: oneOf(...ENGINES),
    hasKeys: oneOf(true, true, true, false),
    kafka: fc.option(
      fc.record({
        hasKey: fc.boolean(),
        estimate: sometimes(fc.record({ below: upTo(3), above: upTo(3), at: upTo(100) }), undefined),
      }),
      { freq: 3, nil: undefined },
    ),
  })
  // The configuration refuses a version without a key.
  .map((setUp) => ({ ...setUp, hasKeys: setUp.hasKeys || setUp.engine === 'versioned' }));

/** What a verdict must not depend on. The batches repeat for as long as there are rows. */
export const layouts = fc.record({
  partitioning: oneOf('day', 'day', 'month', 'none'),
  spelling: oneOf('number', 'padded', 'uuid'),
  optimizesOnInsert: oneOf(true, true, false),
  batches: listOf(fc.record({ rows: upTo(40, 4), thenMerges: sometimes(fc.constant(true), false) }), 1, 4),
  endsMerged: fc.boolean(),
});

export const cases = fc.record({ history: histories, setUp: setUps, layout: layouts });
