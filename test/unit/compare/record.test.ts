import { readFileSync } from 'node:fs';
import Big from 'big.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readNumber } from '../../../lambda/compare/amounts.ts';
import { DOUBLES, ENDS, READINGS, WORK } from '../../../lambda/compare/format.ts';
import { Kernel } from '../../../lambda/compare/kernel.ts';
import { numberPacker, readTimes, textPacker } from '../../../lambda/compare/packers.ts';
import { readField } from '../../../lambda/compare/record.ts';
import { BATCH_ROWS, RowBatch } from '../../../lambda/model/cells.ts';
import { compileKernel, KERNEL_FILE } from '../../../local/kernel/compile.ts';

const SEEDED = { seed: 20260814, numRuns: 300 };
const INPUT = WORK + 1024;
const kernel = Kernel.take();

/** A batch of one column, with `after` behind its last cell. */
function loaded(cells, after = []) {
  const batch = new RowBatch(1, () => {});
  let at = batch.append(Buffer.concat([...cells.map((cell) => Buffer.from(cell ?? '')), Buffer.from(after)]));
  for (const cell of cells) {
    const start = at;
    at += Buffer.from(cell ?? '').length;
    [batch.starts[batch.rows], batch.ends[batch.rows]] = [cell === null ? -1 : start, at];
    batch.endRow(start, at);
  }
  batch.bytes.copy(kernel.bytes, INPUT, 0, batch.filled);
  return { kernel, batch, base: INPUT };
}

/** The words that a packer writes for one cell, over those of an earlier row. */
function written(pack, cell, after) {
  kernel.bytes.fill(255, WORK, INPUT);
  kernel.words[ENDS / 4] = WORK;
  pack(loaded([cell], after), 0);
  return kernel.words.slice(WORK / 4, kernel.words[ENDS / 4] / 4);
}

const placeOf = ({ buffer }) => ({ bytes: Buffer.from(buffer), view: new DataView(buffer), at: 0 });
const packText = (text, scale) => written(numberPacker({}, scale, 'an amount'), text);

test('the kernel that runs is the one in kernel/', async () => {
  expect(readFileSync(KERNEL_FILE, 'utf8')).toBe(await compileKernel());
});

test('the kernel has an entry for every row of a batch', () => {
  expect(DOUBLES - READINGS).toBeGreaterThanOrEqual(BATCH_ROWS * 8);
});

test('a field is the same whatever follows it, and is read back whole', () => {
  const pack = textPacker(undefined, 100);
  const holds = (field, after) => {
    const words = written(pack, field, after);
    expect(words).toEqual(written(pack, field, Array(8).fill(0)));
    const place = placeOf(words);
    expect(readField(place, ({ bytes, start, end }) => [...bytes.subarray(start, end)])).toEqual(field && [...field]);
    expect(place.at).toBe(words.byteLength);
  };
  fc.assert(fc.property(fc.option(fc.uint8Array({ maxLength: 20 })), fc.uint8Array({ minLength: 8 }), holds), SEEDED);
});

test('an amount has one form however it is written, and is read back exactly', () => {
  const digits = fc.array(fc.constantFrom(...'0001239'), { minLength: 1, maxLength: 60, size: 'max' });
  const holds = (drawn, sign, places) => {
    const units = BigInt(drawn.join('')) * sign;
    const decimal = Big(`${units}e-${places}`);
    const packed = packText(String(units), places);
    expect([packText(decimal.toFixed(), 0), packText(decimal.toFixed(places + 2), 0)]).toEqual([packed, packed]);
    expect(readNumber(placeOf(packed))).toBe(decimal.toFixed());
  };
  fc.assert(fc.property(digits, fc.constantFrom(1n, -1n), fc.nat(18), holds), SEEDED);
});

test.each([
  ['NaN', 'an amount is NaN'],
  ['1e5', 'an amount is 1e5'],
  ['1'.repeat(101), 'an amount has more than 100 digits'],
])('%s is refused', (text, message) => {
  expect(() => packText(text, 0)).toThrow(message);
});

test.each([64, 128])('an integer of %i bits has the form of its text', (bits) => {
  const holds = (digits, zeros, scale) => {
    const units = BigInt.asIntN(bits, digits * 10n ** zeros);
    const hex = BigInt.asUintN(bits, units).toString(16);
    const bytes = Buffer.from(hex.padStart(bits / 4, '0'), 'hex').reverse();
    expect(written(numberPacker({ binary: { width: bits / 8, scale } }, 0), bytes)).toEqual(
      packText(String(units), scale),
    );
  };
  const edges = [0n, 10n ** 9n, ...[31n, 32n, 53n, 63n, 64n, 127n].map((power) => 2n ** power)];
  for (const edge of edges)
    for (const near of [-2n, -1n, 0n, 1n, 2n]) for (const sign of [1n, -1n]) holds(sign * edge + near, 0n, 2);
  const digits = fc.nat(bits).chain((size) => fc.bigInt(-(2n ** BigInt(size)), 2n ** BigInt(size)));
  fc.assert(fc.property(digits, fc.bigInt(0n, 8n), fc.nat(8), holds), { ...SEEDED, numRuns: 1000 });
});

test("a row's day is not taken for that of the row before", () => {
  const days = ['2026-08-14', '2026-08-14', '2026-08-15', '2026-08-25', '2026-09-25', '2027-09-25', '1969-12-31'];
  const times = days.flatMap((day) => [`${day} 23:59:59.25`, `${day} 00:00:07`, `${day} 12:01:00.000001`]);
  const cells = [null, ...times, null, '1969-12-31 01:00:00', '1786665600.5', '2026-08-14'];
  readTimes(loaded(cells), 0, { unitsPerSecond: 1 }, READINGS);
  const microsOf = (text) =>
    text.includes('-') ? Date.parse(`${text}Z`) * 1000 + Number(text.endsWith('.000001')) : Number(text) * 1e6;
  for (const [row, cell] of cells.entries())
    if (cell !== null) expect(kernel.doubles[READINGS / 8 + row], cell).toBe(microsOf(cell));
});

test.each([
  ['0001-01-01 00:00:00', '-62135596800'],
  ['9999-12-31 23:59:59.997000', '253402300799.997000'],
])('%s is read as its epoch is', (calendar, epoch) => {
  readTimes(loaded([calendar, epoch]), 0, { unitsPerSecond: 1 }, READINGS);
  expect(kernel.doubles[READINGS / 8]).toBe(kernel.doubles[READINGS / 8 + 1]);
});
