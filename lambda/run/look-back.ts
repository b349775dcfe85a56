// Reads the totals of a pipeline's recent days again, and finds those that are no longer what their reports say.

import { ageOfRows, type SignOfAge } from '../gather/age.ts';
import { type DayTotals, gatherDays } from '../gather/look-back.ts';
import type { Reading } from '../gather/reading.ts';
import { isWholeDay, type LookBack, type Looked, type Outcome, type Task } from '../model/outcome.ts';
import { type Pipeline, sourcesOf } from '../model/pipeline.ts';
import type { Report } from '../model/report.ts';
import { addDays, type Window, windowIn, windowOf } from '../model/window.ts';
import { lostShardsNote } from '../render/changes.ts';
import { describeStageError } from '../render/wording/stages.ts';
import { shardsBehindMove } from '../verdict/lost-shards.ts';
import { type JudgedStage, movedFigures, SIDES } from '../verdict/moves.ts';
import { contextOf, type Job, pipelineOf } from './job.ts';
import { inLanes } from './lanes.ts';
import { definitionsOf } from './succession.ts';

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

export function tasksOf(job: Job, { pipeline, moved }: Looked): Task[] {
  return moved.map((date) => ({
    pipeline,
    window: windowOf(date, pipelineOf(job, pipeline).timezone),
    reason: 'lookBack',
  }));
}

async function signOfAge(
  reading: Reading,
  side: JudgedStage,
  stored: Report,
  totals: DayTotals,
): Promise<SignOfAge | undefined> {
  const rows = totals[side]?.rows ?? 0;
  if (rows >= (stored.stages[side]?.rows ?? 0)) return undefined;
  return ageOfRows(reading, side, side === 'business' && rows === 0);
}

interface Finding {
  kind: 'moved' | 'unmoved' | 'expired' | 'unread';
  why?: string;
  /** The warehouse has lost the day's rows, and has neither older ones nor a TTL. */
  isAtEdge?: boolean;
}

async function findingOf(reading: Reading, stored: Report, totals: DayTotals = {}): Promise<Finding> {
  const { pipeline, errors } = reading;
  if (totals.isFaulty) return { kind: 'moved' };
  if (sidesOf(pipeline).some((side) => !totals[side] || totals[side].stale))
    return { kind: 'unread', why: errors[0] ? describeStageError(errors[0]) : 'A replica had not caught up.' };
  const figures = movedFigures(pipeline, stored.stages, totals);
  if (figures.length === 0) return { kind: 'unmoved' };
  const present = { definitions: definitionsOf(pipeline) };
  const lost = SIDES.flatMap((side) => shardsBehindMove(stored, present, side, totals[side], figures));
  if (lost.length > 0) return { kind: 'unread', why: lostShardsNote(lost) };

  // A warehouse that has moved is judged whatever the books have shed. One that has expired leaves nothing to judge by.
  const side = figures.some(({ stage }) => stage === 'aggregate') ? 'aggregate' : 'business';
  const own: Reading = { ...reading, errors: [] };
  const sign = await signOfAge(own, side, stored, totals);
  if (own.errors[0]) return { kind: 'unread', why: describeStageError(own.errors[0]) };
  return sign ? { kind: 'expired', isAtEdge: sign === 'edge' && side === 'aggregate' } : { kind: 'moved' };
}

/**
 * Archiving takes about a day a night. So beyond where that was expected, one day at the edge is put down to age, unless
 * it is the newest. Several at once are a loss.
 */
function lostAtOnce(findings: Map<string, Finding>, expectedEdge = ''): string[] {
  const beyond = [...findings].flatMap(([date, { isAtEdge }]) => (isAtEdge && date > expectedEdge ? date : []));
  const [only] = beyond;
  if (only === undefined || beyond.length > 1 || only === [...findings.keys()].at(-1)) return beyond;
  return findings.get(addDays(only, -1))?.kind === 'moved' ? beyond : [];
}

async function look(
  job: Job,
  { pipeline, dates, expectedEdge }: LookBack,
  deadline: AbortSignal,
  beforeReading?: () => Promise<void>,
): Promise<Looked> {
  const first = windowOf(dates[0] as string, pipelineOf(job, pipeline).timezone);
  const reading = quietReading(job, pipeline, first, deadline);
  const stored = await Promise.all(dates.map((date) => reading.storedReport(date).catch(() => 'unreadable' as const)));
  // Each in the window that it had, whatever the zone is now.
  const days = stored.flatMap((report) =>
    typeof report === 'object' && isWholeDay(report) && SIDES.some((side) => report.stages[side])
      ? [{ window: windowIn(report), report }]
      : [],
  );
  const unreadable = dates.filter((_, index) => stored[index] === 'unreadable');
  const looked = unread({ pipeline, dates: unreadable }, 'A stored report could not be read.');
  if (days.length === 0) return looked;

  await beforeReading?.();
  const totals = await gatherDays(
    reading,
    days.map(({ window }) => window),
  );
  const findings = new Map<string, Finding>();
  for (const { window, report } of days)
    findings.set(window.date as string, await findingOf({ ...reading, window }, report, totals.get(window)));
  for (const date of lostAtOnce(findings, expectedEdge)) findings.set(date, { kind: 'moved' });
  for (const [date, { kind, why, isAtEdge }] of findings) {
    looked[kind].push(date);
    if (why) looked.why = why;
    if (isAtEdge) looked.edge = date;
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
