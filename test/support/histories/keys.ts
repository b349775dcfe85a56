// How each side writes a key, and the real comparison of the two sides' rows.
import { compareRows } from '../../../lambda/compare/bridge.ts';
import { Currencies } from '../../../lambda/compare/currencies.ts';
import { Intake } from '../../../lambda/compare/intake.ts';
import { Kernel } from '../../../lambda/compare/kernel.ts';
import { Spool } from '../../../lambda/compare/spool.ts';
import { feed } from '../batches.ts';

const NUMBER = { isNumber: true, isInteger: true };
const uuid = (id) => `abcdef00-0000-4000-8000-${id.toString(16).padStart(12, '0')}`;

/** Messages write a key as the warehouse does. */
export const SPELLINGS = {
  number: {
    books: { column: 'BIGINT', type: NUMBER, write: String },
    warehouse: { column: 'UInt64', type: NUMBER, write: String },
  },
  padded: {
    books: { column: 'BIGINT', type: NUMBER, write: String },
    warehouse: { column: 'String', type: {}, write: (id) => String(id).padStart(8, '0') },
  },
  uuid: {
    books: { column: 'VARCHAR(36)', type: {}, write: (id) => uuid(id).toUpperCase() },
    warehouse: { column: 'UUID', type: { isUuid: true }, write: uuid },
  },
};

export const WINDOW = { from: Date.parse('2026-08-14T00:00Z'), to: Date.parse('2026-08-15T00:00Z'), timezone: 'UTC' };
export const money = (cents) => (cents / 100).toFixed(2);

const layoutOf = ({ type }) => ({
  time: { unitsPerSecond: 1 },
  keys: [type],
  amount: {},
  amountScale: 0,
  columns: [],
  hasCurrency: false,
  dimensions: [],
});

function sideOf(rows, own, matching, side) {
  const spool = new Spool(matching.kernel, side);
  const intake = new Intake(layoutOf(own), matching, spool);
  feed(
    intake,
    rows.map(({ id, amount }) => ['2026-08-14 12:00:00', own.write(id), money(amount)]),
  );
  return { spool, intakes: [intake] };
}

export async function compareKeys(books, final, { business, aggregate }, spelling, summing) {
  const written = SPELLINGS[spelling];
  const layouts = [layoutOf(written.books), layoutOf(written.warehouse)];
  const matching = { layouts, window: WINDOW, currencies: new Currencies(), kernel: Kernel.take() };
  const sides = [sideOf(books, written.books, matching, 0), sideOf(final, written.warehouse, matching, 1)];
  const { bridge, comparison } = await compareRows(
    { against: 'aggregate', keyNames: ['id'], statements: [], hasAmount: true, business, aggregate },
    { ...matching, sides, warehouse: aggregate, margin: 0, summing },
    new AbortController().signal,
  );
  for (const { spool } of sides) spool.close();
  matching.kernel.release();
  return { bridge, comparison };
}
