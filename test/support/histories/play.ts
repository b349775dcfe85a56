// Plays a history: what the books hold, what Kafka is sent, and what the sink inserts.
export const total = (items, figure) => items.reduce((all, item) => all + figure(item), 0);

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}

/** A replayed row is the very same object. */
export const repeatsIn = (rows) => rows.length - new Set(rows).size;

/** `day` is 0 for the day that is judged. No two rows of an order have the same `v` and `sign`. */
const row = (id, amount, more) => ({ id, amount, day: 0, v: 1, sign: 1, gone: 0, ...more });

const lastState = (id, { amounts, isDeleted }) => (isDeleted ? [] : [row(id, amounts.at(-1))]);

/** The rows by which a producer tells each design of an order. One that takes no changes is told once it is final. */
const ROWS_OF_ORDER = {
  plain: lastState,
  replacing: lastState,
  summing: lastState,
  versioned: (id, { amounts, isDeleted }) => [
    ...amounts.map((amount, index) => row(id, amount, { v: index + 1 })),
    ...(isDeleted ? [row(id, amounts.at(-1), { v: amounts.length + 1, gone: 1 })] : []),
  ],
  'roll-up': (id, { amounts, isDeleted }) =>
    [...amounts, ...(isDeleted ? [0] : [])].map((amount, index) =>
      row(id, amount - (amounts[index - 1] ?? 0), { v: index + 1 }),
    ),
  collapsing: (id, { amounts, isDeleted }) =>
    amounts
      .flatMap((amount, index) => [1, -1].map((sign) => row(id, amount, { v: index + 1, sign })))
      .slice(0, isDeleted ? undefined : -1),
};

const startOf = (rows, { at }) => Math.floor((rows.length * at) / 100);
const lose = (rows, run) => (run ? rows.toSpliced(startOf(rows, run), run.rows) : rows);

function replay(rows, run) {
  if (!run) return rows;
  const [start, end] = [startOf(rows, run), startOf(rows, run) + run.rows];
  return rows.toSpliced(end + run.after, 0, ...rows.slice(start, end));
}

function rowsOfOtherDay({ when, rows: length, replayed }) {
  const rows = Array.from({ length }, (_, index) => row(1000 + index, 5000, { day: when === 'after' ? 1 : -1 }));
  return when === 'refill' ? rows : [...rows, ...rows.slice(0, replayed)];
}

/** `insertedOn` is the day of the insert, which for a refill is not the day of its rows. */
function inBatches(streams, { batches, endsMerged }) {
  const inserts = [];
  for (const [insertedOn, stream] of streams)
    for (let at = 0; at < stream.length; at += inserts.at(-1).rows.length) {
      const { rows, thenMerges } = batches[inserts.length % batches.length];
      inserts.push({ insertedOn, rows: stream.slice(at, at + rows), thenMerges });
    }
  if (endsMerged && inserts.length > 0) inserts.at(-1).thenMerges = true;
  return inserts;
}

export function play({ history: { orders, faults, otherDay }, setUp, layout }) {
  const books = orders.flatMap((order, index) => lastState(index + 1, order));
  // Changes come after the day's first rows, and so mostly in other batches.
  const due = orders.flatMap((order, index) => ROWS_OF_ORDER[setUp.engine](index + 1, order)).sort((a, b) => a.v - b.v);
  const sent = replay(lose(due, faults.producerLoss), faults.producerReplay);
  const delivered = replay(lose(sent, faults.sinkLoss), faults.sinkReplay);
  const others = (when) => (otherDay?.when === when ? rowsOfOtherDay(otherDay) : []);
  const refill = others('refill');
  const streams = [
    [-1, others('before')],
    [0, refill],
    [0, delivered],
    [1, others('after')],
  ];
  return { books, due, sent, delivered, refill, inserts: inBatches(streams, layout) };
}
