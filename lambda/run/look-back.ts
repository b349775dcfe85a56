// Reads the totals of a pipeline's recent days again, and finds those that are no longer what their reports say.

import { dayBeside, ifRead, storedReportOf } from '../gather/earlier.ts';
import { type DayTotals, gatherAge, gatherDays } from '../gather/look-back.ts';
import type { Reading } from '../gather/reading.ts';
import type { LookBack, Looked, Outcome, Task } from '../model/outcome.ts';
import { type Pipeline, sourcesOf } from '../model/pipeline.ts';
import type { Report } from '../model/report.ts';
import { type Window, windowOf } from '../model/window.ts';
import { describeStageError } from '../render/wording.ts';
import { type JudgedStage, movedFigures, SIDES } from '../verdict/moves.ts';
import { contextOf, type Job, pipelineOf } from './job.ts';
import { inLanes } from './lanes.ts';

const sidesOf = (pipeline: Pipeline): JudgedStage[] => SIDES.filter((side) => pipeline[side]);

export const quietReading = (job: Job, name: string, window: Window, deadline: AbortSignal): Reading => ({
  ...contextOf(job, name, deadline),
  pipeline: pipelineOf(job, name),
  window,
  errors: [],
  uninvestigated: [],
});

export function unread({ pipeline, dates }: LookBack, why: string): Looked {
  return { pipeline, moved: [], unmoved: [], expired: [], unread: dates, ...(dates.length > 0 && { why }) };
}

export function tasksOf({ config }: Job, { pipeline, moved }: Looked): Task[] {
  return moved.map((date) => ({ pipeline, window: windowOf(date, config.timezone), reason: 'lookBack' }));
}

/** Expiry takes the oldest rows first, so a side that has shed some of a day's has none left of the days before. */
async function hasShedRows(reading: Reading, side: JudgedStage, stored: Report, totals: DayTotals): Promise<boolean> {
  const rows = totals[side]?.rows ?? 0;
  if (rows >= (stored.stages[side]?.rows ?? 0)) return false;
  const age = await gatherAge(reading, side);
  if (!age || age.isPastTtl || age.holdsOlder) return age?.isPastTtl ?? false;
  const dayBefore = ifRead(await storedReportOf(reading, dayBeside(reading.window, -1)));
  return (dayBefore?.stages[side]?.rows ?? 0) > 0 || (side === 'business' && rows === 0);
}

type Finding = 'moved' | 'unmoved' | 'expired' | 'unread';

async function findingOf(reading: Reading, stored: Report, totals: DayTotals = {}): Promise<Finding> {
  const sides = sidesOf(reading.pipeline);
  if (sides.some((side) => !totals[side] || totals[side].stale)) return 'unread';
  const figures = movedFigures(reading.pipeline, stored.stages, totals);
  if (figures.length === 0) return 'unmoved';
  const errors = reading.errors.length;
  for (const side of new Set(figures.map(({ stage }) => stage)))
    if (await hasShedRows(reading, side, stored, totals)) return 'expired';
  return reading.errors.length > errors ? 'unread' : 'moved';
}

async function look(
  job: Job,
  { pipeline, dates }: LookBack,
  deadline: AbortSignal,
  beforeReading?: () => Promise<void>,
): Promise<Looked> {
  const windows = dates.map((date) => windowOf(date, job.config.timezone));
  const reading = quietReading(job, pipeline, windows[0] as Window, deadline);
  const stored = await Promise.all(windows.map((window) => storedReportOf(reading, window)));
  const days = windows.flatMap((window, index) => {
    const report = ifRead(stored[index] ?? 'absent');
    return report && SIDES.some((side) => report.stages[side]) ? [{ window, report }] : [];
  });
  const unreadable = dates.filter((_, index) => stored[index] === 'unreadable');
  const looked = unread({ pipeline, dates: unreadable }, 'A stored report could not be read.');
  if (days.length === 0) return looked;

  await beforeReading?.();
  const totals = await gatherDays(
    reading,
    days.map(({ window }) => window),
  );
  for (const { window, report } of days) {
    const finding = await findingOf({ ...reading, window }, report, totals.get(window));
    looked[finding].push(window.date as string);
    const [error] = reading.errors;
    if (finding === 'unread') looked.why = error ? describeStageError(error) : 'A replica had not caught up.';
  }
  return looked;
}

/** Never throws, and stores nothing. A source that `tonight` found down is not waited for again. */
export async function lookBackAtAll(
  job: Job,
  requests: LookBack[],
  tonight: Outcome[] = [],
  beforeReading?: () => Promise<void>,
): Promise<Looked[]> {
  const down = tonight.flatMap(({ report, inconclusive, reason }) =>
    reason === 'lastNight' && !inconclusive ? report.errors.filter(({ unreachable }) => unreachable) : [],
  );
  const looks = requests.map((request) => unread(request, 'There was no time left.'));
  const items = requests.map((request, index) => ({ request, index, reason: 'lookBack' as const }));
  const lanes = { lanes: job.config.concurrency, deadline: job.deadlines.reading };
  await inLanes(items, lanes, async ({ request, index }, deadline) => {
    const pipeline = pipelineOf(job, request.pipeline);
    const outage = down.find(({ source }) => SIDES.some((side) => sourcesOf(pipeline[side] ?? {}).includes(source)));
    looks[index] = outage
      ? unread(request, describeStageError(outage))
      : await look(job, request, deadline, beforeReading).catch((error) => unread(request, job.describe(error)));
  });
  return looks;
}

/** A day that has moved and got no new report counts as unread. */
export function withUnsettled(looks: Looked[], outcomes: Outcome[]): Looked[] {
  return looks.map((looked) => {
    const settled = outcomes.filter(
      ({ report, location, inconclusive }) => report.pipeline === looked.pipeline && location && !inconclusive,
    );
    const left = looked.moved.filter((date) => !settled.some(({ report }) => report.date === date));
    if (left.length === 0) return looked;
    const why = looked.why ?? 'The totals have moved, but no new report could be made.';
    return { ...looked, unread: [...looked.unread, ...left].sort(), why };
  });
}
