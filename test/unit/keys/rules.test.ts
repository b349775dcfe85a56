import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyRule } from '../../../lambda/keys/rules.ts';
import { keyShower, keySpeller } from '../../../lambda/keys/text.ts';

const ZONE = 'Asia/Shanghai';
const TEXT = {};
const CHAR = { padding: 'spaces' };
const INTEGER = { isNumber: true, isInteger: true };
const BYTEA = { isBinary: true };
const fixedString = (width) => ({ padding: 'zeros', width });
const binary = (width) => ({ ...fixedString(width), isBinary: true });

const spanOf = (written) => {
  // Neighbours in the buffer must not be read as a part of the key.
  const bytes = Buffer.concat([Buffer.from('-1'), Buffer.from(written), Buffer.from('1 ')]);
  return { bytes, start: 2, end: bytes.length - 2 };
};

function normal(written, own, types) {
  const span = spanOf(written);
  keyRule(own, types, ZONE)?.(span);
  return { bytes: span.bytes.toString('hex', span.start, span.end), text: keyShower(types)(span) };
}

const raw = (hex) => Buffer.from(hex, 'hex');
const padded = (written, width) => Buffer.concat([Buffer.from(written)], width);
const withoutZeros = (hex) => hex.replace(/(00)+$/, '');
const dashed = (hex) => hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
const iso = (seconds, hours) => new Date((seconds + hours * 3600) * 1000).toISOString().slice(0, 19);
/** Few values, rich in padding and in digits, so that near misses are common. */
const hexOf = (length) =>
  fc
    .array(fc.constantFrom('00', '00', '20', '31', 'fe'), { minLength: length, maxLength: length })
    .map((it) => it.join(''));

/** For each kind of key: its values, and the types that can hold it, each with the ways in which it is written there. */
const KINDS = {
  numbers: {
    values: fc.oneof(fc.bigInt(-110n, 110n), fc.bigInt(-(2n ** 70n), 2n ** 70n)).map(String),
    books: [
      [INTEGER, String],
      [{ isNumber: true }, (id) => `${id}.00`],
    ],
    others: [
      [TEXT, String, (id) => id.replace(/\d/, '000$&'), (id) => `${id}.0`],
      [CHAR, (id) => id.padEnd(30)],
      [fixedString(30), (id) => padded(id, 30)],
    ],
  },
  UUIDs: {
    values: fc.tuple(fc.constantFrom('00', 'ab'), hexOf(3)).map(([head, tail]) => head.padEnd(26, '9') + tail),
    books: [
      [{ isUuid: true }, dashed],
      [binary(16), raw],
      [fixedString(16), raw],
      [BYTEA, raw],
    ],
    others: [
      [TEXT, dashed, raw, String, (hex) => dashed(hex).toUpperCase()],
      [CHAR, dashed, (hex) => hex.padEnd(36)],
      [fixedString(40), (hex) => padded(dashed(hex), 40)],
    ],
  },
  bytes: {
    values: hexOf(4),
    books: [[binary(4), raw]],
    others: [
      [TEXT, raw, String, (hex) => raw(withoutZeros(hex)), (hex) => hex.toUpperCase(), (hex) => `\\x${hex}`],
      [BYTEA, raw],
      [fixedString(8), String, (hex) => padded(raw(hex), 8)],
      [fixedString(16), (hex) => padded(raw(hex), 16)],
    ],
  },
  text: {
    values: fc.string({ unit: fc.constantFrom('a', 'A', '0', '7', 'é'), maxLength: 8 }),
    books: [
      [TEXT, String],
      [CHAR, (text) => text.padEnd(16)],
      [binary(16), (text) => padded(text, 16)],
    ],
    others: [
      [TEXT, String],
      [fixedString(16), (text) => padded(text, 16)],
      [fixedString(20), (text) => padded(text, 20)],
    ],
  },
  instants: {
    values: fc.integer({ min: 1.7e9, max: 1.9e9 }),
    books: [
      [{ time: { unitsPerSecond: 1 } }, String],
      [{ time: { unitsPerSecond: 1, zone: ZONE } }, (at) => iso(at, 8).replace('T', ' ')],
    ],
    others: [
      [
        TEXT,
        (at) => iso(at, 8),
        (at) => `${iso(at, 0)}.000Z`,
        (at) => `${iso(at, -3.5)}-03:30`,
        (at) => `${iso(at, 2)}+02`,
      ],
    ],
  },
};

test.each(Object.entries(KINDS))('%s: one key has one normal form, and two keys have two', (_, kind) => {
  const { values, books, others } = kind;
  const sides = [fc.constantFrom(...books), fc.constantFrom(...books, ...others)];
  const holds = (one, another, ...columns) => {
    const types = columns.map(([type]) => type);
    const formsOf = (value) => columns.flatMap(([own, ...ways]) => ways.map((way) => normal(way(value), own, types)));
    const [form, ...rest] = formsOf(one);
    for (const other of rest) expect(other).toEqual(form);
    for (const [own, ...ways] of columns.filter(([type]) => !type.time))
      for (const way of ways) expect(keySpeller(types, ZONE)(spanOf(way(one))), JSON.stringify(own)).toBe(form.text);
    if (one === another) return;
    for (const field of ['bytes', 'text']) expect(formsOf(another)[0][field]).not.toBe(form[field]);
  };
  fc.assert(fc.property(values, values, ...sides, holds), { seed: 11, numRuns: 1000 });
});

test.each([
  ['007', [TEXT, TEXT], '007'],
  ['007', [TEXT, INTEGER], '7'],
  ['cafe', [binary(4), TEXT], 'cafe'],
  ['cafe', [BYTEA, TEXT], 'cafe'],
  ['cafe01', [binary(4), TEXT], '0xcafe0100'],
  ['123456', [TEXT, fixedString(4)], '123456'],
  ['订单', [TEXT, fixedString(16)], '订单'],
  ['0123456789ABCDEF0123456789ABCDEF', [TEXT, fixedString(32)], '0123456789ABCDEF0123456789ABCDEF'],
  ['123E4567-E89B-12D3-A456-426614174000', [], '123e4567-e89b-12d3-a456-426614174000'],
  ['2026-08-14 14:00:00', [{ time: { unitsPerSecond: 1, zone: 'Europe/Berlin' } }], '2026-08-14T12:00:00Z'],
])('a message that holds %s, facing %j, is the key %s', (written, types, text) => {
  expect(keySpeller(types, ZONE)(written)).toBe(text);
});
