import { expect, test } from 'vitest';
import { pipelineWith, reportOf, table } from '../../../support/evidence.ts';

const raw = (rows, repeatedRows, more) => table(rows, {}, { repeatedRows, ...more });
const checkDuplicates = (stages, errors, pipeline) => reportOf({ stages, errors, pipeline }).checks.duplicates;

test.each([
  [100, 100, undefined, 'pass', '0'],
  [100, 99, undefined, 'warn', '-0.01'],
  [100, 105, undefined, 'warn', '0.05'],
  [100, 106, undefined, 'fail', '0.06'],
  [100, 99, 0, 'pass', '0'],
  [100, 106, 0, 'fail', '0.06'],
  [100, 90, 6, 'fail', '0.06'],
  [100, 0, 0, 'warn', '0'],
  [0, 1, 0, 'fail', null],
  [0, 0, 0, 'error', null],
])('%i business rows, %i raw rows, %s repeats: %s', (business, rows, repeats, verdict, value) => {
  const result = checkDuplicates({ business: table(business), raw: raw(rows, repeats) }, [], pipelineWith());
  expect(result).toMatchObject({ verdict, value, threshold: '0.05' });
});

test('without the books, repeats can prove a failure but not a pass', () => {
  const errors = [{ stage: 'business', source: 'shop', message: 'down' }];
  expect(checkDuplicates({ raw: raw(106, 6) }, errors, pipelineWith())).toMatchObject({
    verdict: 'fail',
    value: '0.06',
  });
  expect(checkDuplicates({ raw: raw(100, 0) }, errors, pipelineWith()).verdict).toBe('error');
});

test.each([
  [{ rows: 2 }, 'warn'],
  [{ rows: 1 }, 'fail'],
  [{ amount: 30 }, 'warn'],
  [{ amount: 29.99 }, 'fail'],
])('two repeats worth 30 against %j: %s', (duplicates, verdict) => {
  const pipeline = pipelineWith({ thresholds: { duplicates } });
  const keyed = raw(1002, 2, { repeatedAmounts: [{ currency: null, amount: '30' }] });
  for (const evidence of [keyed, table(1002, '970')]) {
    expect(checkDuplicates({ business: table(1000, '1000'), raw: evidence }, [], pipeline).verdict).toBe(verdict);
  }
});
