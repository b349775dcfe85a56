// How each side writes a key, and the real comparison of the two sides' rows.
import { compareRows } from '../../../lambda/compare/bridge.ts';
import { Currencies, Intake } from '../../../lambda/compare/intake.ts';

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
  hasAmount: true,
  amountScale: 0,
  hasCurrency: false,
  dimensions: [],
});

function intakeOf(rows, own, other, currencies) {
  const intake = new Intake(layoutOf(own), layoutOf(other), WINDOW, currencies, rows.length);
  for (const { id, amount } of rows) {
    const cells = ['2026-08-14 12:00:00', own.write(id), money(amount)];
    const [time, key, all] = [19, 19 + cells[1].length, cells.join('')];
    intake.take({ bytes: Buffer.from(all), starts: [0, time, key], ends: [time, key, all.length] });
  }
  return intake;
}

export async function compareKeys(books, final, { business, aggregate }, spelling, summing) {
  const sides = SPELLINGS[spelling];
  const currencies = new Currencies();
  const intakes = [
    intakeOf(books, sides.books, sides.warehouse, currencies),
    intakeOf(final, sides.warehouse, sides.books, currencies),
  ];
  const { bridge, comparison } = await compareRows(
    { against: 'aggregate', keyNames: ['id'], statements: [], hasAmount: true, business, aggregate },
    { intakes, warehouse: aggregate, currencies: currencies.codes, window: WINDOW, margin: 0, summing },
    new AbortController().signal,
  );
  for (const { spool } of intakes) spool.close();
  return { bridge, comparison };
}
