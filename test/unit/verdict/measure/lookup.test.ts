import { expect, test } from 'vitest';
import { canBeBelieved } from '../../../../lambda/verdict/measure/lookup.ts';

const search = ([found, sought]) => ({ found, sought });

test.each([
  ['every control is found', [0, 1], [1000, 1000], 1999, true],
  ['no control is found', [0, 1], [0, 1000], 2000, false],
  ['a wrong field holds half of the ids', [15, 30], [285, 570], 600, false],
  ['a wrong field holds the one missing id', [1, 1], [10, 599], 600, false],
  ['a sequence number overlaps most ids', [28, 30], [542, 570], 570, false],
  ['one stray control cannot explain 500 absences', [0, 500], [999, 1000], 1500, true],
  ['one key in a hundred is unread, and as many are absent', [99, 100], [990, 1000], 2000, false],
  ['three controls account for the messages', [0, 597], [3, 3], 3, true],
  ['three controls leave most messages unexplained', [7, 597], [3, 3], 600, false],
  ['no controls, and an empty topic', [0, 600], [0, 0], 0, true],
  ['no controls, and messages of unknown keys', [300, 600], [0, 0], 600, false],
  ['no controls, and every key is found', [100_000, 100_000], [0, 0], 1_000_000, true],
])('%s', (_, missing, controls, rows, believed) => {
  expect(canBeBelieved(search(missing), search(controls), rows)).toBe(believed);
});
