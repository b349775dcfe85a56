import { expect, test } from 'vitest';
import { describeError } from '../../../lambda/core/errors.ts';

test('a message carries its causes, on one line, without secrets', () => {
  const cause = new AggregateError([new Error('refused\nfor hunter2'), new Error('timed out')]);
  expect(describeError(new Error('no login', { cause }), ['', 'hunter', 'hunter2'])).toBe(
    'no login: refused for ***; timed out',
  );
});

test('a long message is cut', () => {
  expect(describeError(new Error('x'.repeat(300_000)))).toBe(`${'x'.repeat(600)}…`);
});
