import { expect, test } from 'vitest';
import { chooseWindows, isoInstant } from '../../../lambda/model/window.ts';

const spelt = (choice, scheduled, zone) =>
  chooseWindows(choice, Date.parse(scheduled), zone).map(({ date, from, to }) => [
    date,
    isoInstant(from),
    isoInstant(to),
  ]);

test.each([
  ['Asia/Shanghai', '2026-08-14T18:00:00Z', '2026-08-14', '2026-08-13T16:00:00Z', '2026-08-14T16:00:00Z'],
  ['UTC', '2027-01-01T02:00:00Z', '2026-12-31', '2026-12-31T00:00:00Z', '2027-01-01T00:00:00Z'],
  ['America/New_York', '2026-03-09T06:00:00Z', '2026-03-08', '2026-03-08T05:00:00Z', '2026-03-09T04:00:00Z'],
  ['America/New_York', '2026-11-02T07:00:00Z', '2026-11-01', '2026-11-01T04:00:00Z', '2026-11-02T05:00:00Z'],
  // Midnight does not exist on the first, and happens twice on the second.
  ['America/Santiago', '2026-09-07T05:00:00Z', '2026-09-06', '2026-09-06T04:00:00Z', '2026-09-07T03:00:00Z'],
  ['America/Havana', '2026-11-02T07:00:00Z', '2026-11-01', '2026-11-01T04:00:00Z', '2026-11-02T05:00:00Z'],
])('in %s, a run scheduled for %s takes %s', (zone, scheduled, ...expected) => {
  expect(spelt({}, scheduled, zone)).toEqual([expected]);
});

test('a range is one window a day, each starting where the last ended', () => {
  expect(spelt({ date: '2026-03-28..2026-03-29' }, '2030-01-01', 'Europe/London')).toEqual([
    ['2026-03-28', '2026-03-28T00:00:00Z', '2026-03-29T00:00:00Z'],
    ['2026-03-29', '2026-03-29T00:00:00Z', '2026-03-29T23:00:00Z'],
  ]);
});

test("an instant without an offset is in the business's zone", () => {
  expect(spelt({ from: '2026-08-14 09:00', to: '2026-08-14T09:00:00+02:00' }, '2030-01-01', 'Asia/Shanghai')).toEqual([
    [null, '2026-08-14T01:00:00Z', '2026-08-14T07:00:00Z'],
  ]);
});

test.each([
  [{ date: '2026-02-30' }, 'YYYY-MM-DD'],
  [{ date: '2026-02-30' }, 'The calendar has no such day.'],
  [{ date: '03/04/2026' }, 'It could mean 2026-03-04 or 2026-04-03.'],
  [{ date: '14.08.2026' }, 'Did you mean 2026-08-14?'],
  [{ date: '2026-08-01..2026/8/14' }, 'Did you mean 2026-08-14?'],
  [{ date: '20260814' }, 'Did you mean 2026-08-14?'],
  [{ date: '2026年8月14日' }, 'Did you mean 2026-08-14?'],
  [{ date: 'yesterday' }, 'leave it out'],
  [{ from: '03/04/2026 10:00', to: '2026-08-14' }, 'It could mean 2026-03-04 or 2026-04-03.'],
  [{ from: '2020-01-01', to: '2026-01-01' }, 'the limit is 366 days'],
  [{ date: '' }, 'YYYY-MM-DD'],
  [{ date: '2026-08-14..2026-08-13' }, 'ends before it starts'],
  [{ date: '2020-01-01..2026-01-01' }, 'the limit is 366'],
  [{ from: '2026-08-14' }, 'give both'],
  [{ from: '10:00', to: '11:00' }, 'ISO 8601'],
  [{ from: '2026-08-14', to: '2026-08-14' }, 'must be earlier'],
  [{ date: '2026-08-14', from: '2026-08-14', to: '2026-08-15' }, 'not both'],
])('refuses %j', (choice, message) => {
  expect(() => chooseWindows(choice, 0, 'UTC')).toThrow(message);
});
