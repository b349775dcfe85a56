import Big from 'big.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { putAmount, putInteger, readAmount, toDecimal } from '../../../lambda/compare/amounts.ts';
import { putField, putFieldByWords } from '../../../lambda/compare/record.ts';
import { wholeSecondMicros } from '../../../lambda/model/clock.ts';

const SEEDED = { seed: 20260814, numRuns: 300 };
const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** The words that `put` writes over those of an earlier row. */
function written(put) {
  const words = new Int32Array(32).fill(-1);
  return words.slice(0, put(words));
}

test('a field is the same by words as by bytes, whatever follows it', () => {
  const holds = (field, after) => {
    const bytes = Buffer.concat([Buffer.from([255]), field, after]);
    expect(written((words) => putFieldByWords(words, 0, viewOf(bytes), 1, 1 + field.length))).toEqual(
      written((words) => putField(words, 0, bytes, 1, 1 + field.length)),
    );
  };
  fc.assert(fc.property(fc.uint8Array({ maxLength: 12 }), fc.uint8Array({ minLength: 3 }), holds), SEEDED);
});

test('an amount has one form however it is written, and is read back exactly', () => {
  const pack = (text, scale) => written((words) => putAmount(words, 0, Buffer.from(text), 0, text.length, scale));
  const digits = fc.array(fc.constantFrom(...'0001239'), { minLength: 1, maxLength: 60, size: 'max' });
  const holds = (drawn, sign, places) => {
    const units = BigInt(drawn.join('')) * sign;
    const decimal = Big(toDecimal(units, places));
    const packed = pack(String(units), places);
    expect([pack(decimal.toFixed(), 0), pack(decimal.toFixed(places + 2), 0)]).toEqual([packed, packed]);
    expect(readAmount({ view: viewOf(Buffer.from(packed.buffer)), at: 0 }, places)).toBe(units);
  };
  fc.assert(fc.property(digits, fc.constantFrom(1n, -1n), fc.nat(18), holds), SEEDED);
});

test.each([64, 128])('an integer of %i bits has the form of its text', (bits) => {
  const holds = (digits, zeros, scale) => {
    const units = BigInt.asIntN(bits, digits * 10n ** zeros);
    const bytes = Buffer.from(
      BigInt.asUintN(bits, units)
        .toString(16)
        .padStart(bits / 4, '0'),
      'hex',
    ).reverse();
    expect(written((words) => putInteger(words, 0, viewOf(bytes), 0, bytes.length, scale))).toEqual(
      written((words) => putAmount(words, 0, Buffer.from(String(units)), 0, String(units).length, scale)),
    );
  };
  const edges = [0n, 10n ** 9n, ...[31n, 32n, 53n, 63n, 64n, 127n].map((power) => 2n ** power)];
  for (const edge of edges)
    for (const near of [-2n, -1n, 0n, 1n, 2n]) for (const sign of [1n, -1n]) holds(sign * edge + near, 0n, 2);
  const digits = fc.nat(bits).chain((size) => fc.bigInt(-(2n ** BigInt(size)), 2n ** BigInt(size)));
  fc.assert(fc.property(digits, fc.bigInt(0n, 8n), fc.nat(8), holds), { ...SEEDED, numRuns: 3000 });
});

test('a remembered minute is not taken for another', () => {
  const times = ['2026-08-14 12:00:07', '2026-08-14 12:00:59', '2026-08-14 12:01:00', '2026-08-14 22:01:00'];
  for (const time of [...times, '2026-08-15 22:01:00', '2026-09-15 22:01:00', '2027-09-15 22:01:00']) {
    const bytes = Buffer.from(time);
    expect(wholeSecondMicros(bytes, viewOf(bytes), 0)).toBe(Date.parse(`${time}Z`) * 1000);
  }
});
