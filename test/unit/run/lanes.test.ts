import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { deadlinesFrom, splitTime } from '../../../lambda/run/deadlines.ts';
import { inLanes } from '../../../lambda/run/lanes.ts';

const FOREVER = 1e6;
beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

/** Each task is the milliseconds that it needs, or a recheck of that length. Gives when each ran, and if it was stopped. */
async function timeline(needs, lanes, deadline = 1000) {
  const tasks = needs.map((need) => ({ ms: need.recheck ?? need, reason: need.recheck ? 'recheck' : 'lastNight' }));
  const ran = new Map();
  const done = inLanes(tasks, { lanes, deadline }, async (task, limit) => {
    const from = Date.now();
    await new Promise((resolve) => {
      setTimeout(resolve, limit.aborted ? 0 : task.ms);
      limit.addEventListener('abort', resolve);
    });
    ran.set(task, { from, to: Date.now(), stopped: limit.aborted });
  });
  await vi.runAllTimersAsync();
  await done;
  return tasks.map((task) => ran.get(task));
}

test('no more than the given number run at once', async () => {
  const ran = await timeline([10, 10, 10, 10, 10], 2, Number.POSITIVE_INFINITY);
  expect(ran.map(({ from }) => from)).toEqual([0, 0, 10, 10, 20]);
});

test('a slow pipeline has the time that the others do not need', async () => {
  const ran = await timeline([900, ...Array(199).fill(1)], 4);
  expect(ran.filter(({ stopped }) => stopped)).toEqual([]);
});

test('a pipeline that hangs in the only lane is stopped in time for the next', async () => {
  expect(await timeline([FOREVER, 200], 1)).toEqual([
    { from: 0, to: 750, stopped: true },
    { from: 750, to: 950, stopped: false },
  ]);
});

test('when every lane is slow, only as many are stopped as the others need', async () => {
  const ran = await timeline([900, 900, 900, 900, ...Array(40).fill(1)], 4);
  expect(ran.filter(({ stopped }) => stopped)).toHaveLength(1);
});

test('when all hang, each gets half an equal share, and all end by the deadline', async () => {
  for (const { from, to } of await timeline(Array(21).fill(FOREVER), 4, 120_000)) {
    expect(to - from).toBeGreaterThanOrEqual(10_000);
    expect(to).toBeLessThanOrEqual(120_000);
  }
});

test("rechecks follow last night's days, never stop one, and are left out when the time is up", async () => {
  expect(await timeline([{ recheck: 5 }, 990], 1)).toMatchObject([{ from: 990 }, { from: 0, stopped: false }]);
  expect(await timeline([FOREVER, { recheck: 5 }], 1, Date.now() + 1000)).toMatchObject([{ stopped: true }, undefined]);
});

test.each([
  [900, 810],
  [60, 45],
  [30, 20],
  [8, 4],
])('of %i s, %i are for reading, and each later step leaves time for the next', (total, reading) => {
  const deadlines = deadlinesFrom(0, splitTime(total * 1000));
  const ends = [deadlines.reading, deadlines.reports];
  for (const step of ['claim', 'pages', 'receipts', 'index']) {
    vi.setSystemTime(ends.at(-1));
    ends.push(deadlines[step]());
  }
  expect(ends[0]).toBe(reading * 1000);
  expect([...ends, total * 1000].every((end, index, all) => index === 0 || end > all[index - 1])).toBe(true);
});
