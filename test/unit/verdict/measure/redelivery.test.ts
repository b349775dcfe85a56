import { expect, test } from 'vitest';
import { failedRounds, keysOf, memoryOf, redeliveredGaps } from '../../../../lambda/verdict/measure/redelivery.ts';

const CONNECT = { timeout: 30_000, commitInterval: 60_000 };

test.each([
  [0, undefined],
  [30, undefined],
  [31, 1],
  [60, 1],
  [90, 1],
  [91, 2],
  [124, 2],
  [180, 2],
  [181, 3],
  [900, 10],
  [901, undefined],
])('a gap of %i s takes at least %s failed rounds', (gap, rounds) => {
  expect(failedRounds(gap, CONNECT)).toBe(rounds);
});

test('a commit interval shorter than the timeout leaves gaps that no number of rounds explains', () => {
  const sink = { timeout: 30_000, commitInterval: 10_000 };
  expect([40, 50, 61].map((gap) => failedRounds(gap, sink))).toEqual([1, undefined, 2]);
});

const spread = (first, last, keys) => Array.from({ length: last - first + 1 }, (_, index) => [first + index, keys]);

test.each([
  [
    'four gaps, though each row has a time of its own',
    [
      [32, 39],
      [60, 13],
      [90, 158],
      [124, 24],
    ],
    {},
    234,
  ],
  ['many batches, each with its gap', spread(31, 73, 500), { batches: 43 }, 21_500],
  [
    'a batch among a few strays',
    [
      [2, 5],
      [45, 1],
      [60, 100],
      [7000, 9],
    ],
    {},
    100,
  ],
  ['gaps scattered over one round', spread(31, 90, 20), {}, 0],
  ['gaps scattered over twenty seconds', spread(31, 50, 20), {}, 0],
  [
    'a handful of single keys',
    [
      [40, 1],
      [55, 1],
      [70, 2],
    ],
    {},
    0,
  ],
  ['retries sooner than the timeout', [[3, 500]], { batches: 1 }, 0],
  ['a replay two hours later', [[7200, 500]], { batches: 1 }, 0],
  [
    'a small batch beside a large replay',
    [
      [60, 10],
      [7200, 500],
    ],
    { batches: 2 },
    0,
  ],
  ['copies that differ', [[60, 100]], { identicalKeys: 10, differingKeys: 90 }, 0],
])('redelivered keys: %s', (_, pairs, more, redelivered) => {
  const gaps = pairs.map(([value, keys]) => ({ value, keys }));
  const forensics = { gaps, identicalKeys: keysOf(gaps), differingKeys: 0, batches: keysOf(gaps), ...more };
  expect(keysOf(redeliveredGaps(forensics, CONNECT))).toBe(redelivered);
});

test.each([
  [1000, null, 15_500, 8, false],
  [15_499, null, 15_500, 124, false],
  [15_500, null, 15_500, 124, true],
  [100_000, 3600, 124, 3600, true],
  [100_000, 100, 124, 100, false],
  [0, null, null, 0, false],
  [1000, 100, null, null, false],
  [1000, 3600, null, null, undefined],
  [null, null, 124, null, undefined],
])(
  '%s blocks or %s s, with %s blocks in a gap of 124 s, last %s s; covered: %s',
  (blocks, limitSeconds, taken, seconds, covers) => {
    const window = { blocks, limitSeconds, longestGap: 124, busiest: taken && { seconds: 124, blocks: taken } };
    expect(memoryOf(window)).toMatchObject({ seconds, coversGap: covers });
  },
);
