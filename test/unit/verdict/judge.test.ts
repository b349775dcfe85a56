import { expect, test } from 'vitest';
import { between, exactly, sum, term } from '../../../lambda/model/count.ts';
import { judge, worstOf } from '../../../lambda/verdict/judge.ts';

const REASON = { code: 'raw-rows' };
const ranging = (likely, possible = likely, ...needs) =>
  term(REASON, { value: likely[0], likely: between(...likely), possible: between(...possible) }, ...needs);

const BOTH = { below: '0.01', above: '0.05' };
const NOISY = { ...BOTH, noise: 0.001 };
const THOUSAND = exactly(1000);

test.each([
  ['zero', exactly(0), BOTH, 'pass'],
  ['any surplus within the limit', exactly(1), BOTH, 'warn'],
  ['a surplus at the limit', exactly(50), BOTH, 'warn'],
  ['a surplus beyond it', exactly(51), BOTH, 'fail'],
  ['a shortfall at its own limit', exactly(-10), BOTH, 'warn'],
  ['a shortfall beyond it', exactly(-11), BOTH, 'fail'],
  ['a shortfall that has no limit', exactly(-900), { below: null, above: '0.05' }, 'warn'],
  ['a count at an absolute limit', exactly(3), { ...BOTH, most: 3 }, 'warn'],
  ['a count beyond it', exactly(4), { ...BOTH, most: 3 }, 'fail'],
  ['a shortfall beyond it', exactly(-4), { ...BOTH, most: 3 }, 'fail'],
  ['a shortfall beyond it, where only a surplus counts', exactly(-4), { above: '0.05', most: 3 }, 'warn'],
  ['noise', exactly(-1), NOISY, 'pass'],
  ['more than noise', exactly(2), NOISY, 'warn'],
  ['a range that is all beyond the limit', ranging([51, Infinity]), BOTH, 'fail'],
  ['a range that is all beyond the lower limit', ranging([-500, -11]), BOTH, 'fail'],
  ['a range across the limit', ranging([50, 51]), BOTH, 'undecided'],
  ['a range across both limits', ranging([-11, 51]), NOISY, 'undecided'],
  ['a range without an end', ranging([0, Infinity]), NOISY, 'undecided'],
  ['a count that is likely beyond the limit, but possibly not', ranging([60, 70], [0, 70]), BOTH, 'undecided'],
  ['a count that is likely zero, and possibly anything', ranging([0, 0], [0, Infinity]), BOTH, 'pass'],
  ['a range within the limit that leaves zero out', ranging([1, 50]), BOTH, 'warn'],
  ['a range from zero, where only zero passes', ranging([0, 5]), BOTH, 'undecided'],
  ['a range around zero, where noise passes', ranging([-10, 50]), NOISY, 'pass'],
])('of 1,000 rows: %s', (_, count, tolerance, ruling) => {
  expect(judge(count, tolerance, THOUSAND).ruling).toBe(ruling);
});

test.each([
  ['any surplus on a base of zero', exactly(1), exactly(0), 'fail'],
  ['nothing on a base of zero', exactly(0), exactly(0), 'pass'],
  ['a surplus on a floor', exactly(900), ranging([1000, Infinity]), 'undecided'],
  ['a surplus beyond the limit of the largest base', exactly(101), ranging([1000, 2000]), 'fail'],
  ['a surplus beyond that of the smallest only', exactly(51), ranging([1000, 2000]), 'undecided'],
  ['money at the limit', exactly('0.05'), exactly('1.00'), 'warn'],
  ['money on a base of refunds', exactly('-0.02'), exactly('-1.00'), 'fail'],
  ['a cent that a float would lose', exactly('5000000000000000.01'), exactly('100000000000000000.00'), 'fail'],
  ['no money', exactly('0.00'), exactly('1.00'), 'pass'],
])('against its base: %s', (_, count, base, ruling) => {
  expect(judge(count, BOTH, base).ruling).toBe(ruling);
});

test.each([
  ['an undecided count names what narrows its open terms, once each', 0, ['system-logs', 'raw-table']],
  ['a fail names what would confirm any term', 100, ['kafka-scan', 'system-logs', 'raw-table']],
])('%s', (_, rows, needs) => {
  const open = (...settledBy) => ranging([0, 40], undefined, ...settledBy);
  const count = sum(term(REASON, { value: rows }, 'kafka-scan'), open('system-logs'), open('system-logs', 'raw-table'));
  expect(judge(count, BOTH, THOUSAND).needs).toEqual(needs);
});

test('the worst of several rulings keeps its own needs, and the reasons of all', () => {
  const warned = { ruling: 'warn', reasons: [REASON], needs: ['row-key'] };
  expect(worstOf(warned, false, { ruling: 'undecided', needs: ['raw-table'] })).toEqual({
    ruling: 'undecided',
    reasons: [REASON],
    needs: ['raw-table'],
  });
});
