import { expect, test } from 'vitest';
import { pipelineWith, reportOf, table } from '../../../support/evidence.ts';

const check = (business, aggregate, deviation = {}) =>
  reportOf({ stages: { business, aggregate }, pipeline: pipelineWith({ thresholds: { deviation } }) }).checks.deviation;

test.each([
  ['100.00', '100', 'pass', '0'],
  ['100.00', '100.001', 'warn', '0.00001'],
  ['100.00', '99.00', 'warn', '-0.01'],
  ['100.00', '98.99', 'fail', '-0.0101'],
  ['-100.00', '-101.00', 'warn', '-0.01'],
  ['-100.00', '-98.99', 'fail', '0.0101'],
  ['0.00', '0', 'pass', null],
  ['0.00', '-0.01', 'fail', null],
  ['100000000000000000000', '101000000000000000000.01', 'fail', '0.010000000001'],
])('books of %s against a dashboard of %s: %s', (books, dashboard, verdict, value) => {
  expect(check(table(10, books), table(10, dashboard))).toMatchObject({ verdict, value, threshold: '0.01' });
});

test('the worst currency decides, however small it is', () => {
  const result = check(
    table(9, { EUR: '100', JPY: '0', USD: '1000000' }),
    table(9, { EUR: '95', JPY: '0', USD: '1000100' }),
  );
  expect(result).toMatchObject({ verdict: 'fail', value: '-0.05', summary: expect.stringContaining('5 EUR too low') });
});

test('a currency on one side only fails', () => {
  expect(check(table(9, { USD: '5' }), table(9, { EUR: '1', USD: '5' }))).toMatchObject({
    verdict: 'fail',
    value: null,
  });
});

test('without amounts, rows are compared', () => {
  expect(check(table(100), table(98))).toMatchObject({ verdict: 'fail', value: '-0.02' });
});

test('any one limit fails, and the ratio still applies beside the others', () => {
  const [business, aggregate] = [table(1000, '100000'), table(1002, '100050')];
  expect(check(business, aggregate, { amount: 50, rows: 2 }).verdict).toBe('warn');
  expect(check(business, aggregate, { amount: 49.99 }).verdict).toBe('fail');
  expect(check(business, aggregate, { rows: 1 }).verdict).toBe('fail');
  expect(check(business, table(1000, '102000'), { amount: 5000 }).verdict).toBe('fail');
});

test('equal totals do not pass when one side is empty', () => {
  expect(check(table(0, '0'), table(2, '0')).verdict).toBe('fail');
  expect(check(table(2, '0'), table(0, '0')).verdict).toBe('fail');
  expect(check(table(2, '0'), table(0, '0', { sumsRows: true }))).toMatchObject({ verdict: 'warn', undecided: true });
});
