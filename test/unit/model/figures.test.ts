import { expect, test } from 'vitest';
import { grouped, ratio, signedPercent, subtract } from '../../../lambda/model/figures.ts';

test.each([
  ['0.078', '+7.8%'],
  ['-0.077324', '-7.73%'],
  ['0.01', '+1%'],
  ['0.0100002', '+1.00002%'],
  ['0.0099999', '+0.99999%'],
  ['0.000000004', '+0.0000004%'],
  ['0', '0%'],
])('against 1%%, %s reads as %s', (value, text) => {
  expect(signedPercent(value, '0.01')).toBe(text);
});

test('a ratio never rounds onto its threshold, or to zero', () => {
  expect(ratio('1000000000000000001', '100000000000000000000')).toBe('0.010000000001');
  expect(ratio('-0.01', '-1e30')).toBe('-0.000000000001');
});

test('amounts keep every digit that counts, and their cents', () => {
  expect(['5000.000', '1000', '0.50'].map(grouped)).toEqual(['5,000.00', '1,000', '0.50']);
  expect(grouped(subtract('-9007199254740993.1250', '-0.10'))).toBe('-9,007,199,254,740,993.025');
});
