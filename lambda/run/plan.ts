import { type Ledger, type LedgerDay, RECHECK_DAYS } from '../alert/ledger.ts';
import { hasNews } from '../alert/news.ts';
import type { Purpose, Task } from '../model/outcome.ts';
import { needsPage } from '../model/report.ts';
import { addDays, chooseWindows, daysBetween, type WindowChoice, windowOf, yesterdayAt } from '../model/window.ts';
import { type Job, ledgerFailure } from './job.ts';

export interface RunRequest extends WindowChoice {
  /** "Yesterday" is counted from here, in epoch milliseconds. */
  scheduledAt: number;
}

export interface Plan {
  lastNight: string;
  backfill: boolean;
  /** Last night's days, or those asked for, come first. */
  tasks: Task[];
  failures: string[];
}

// Which days a run takes up beside those that it was asked for.

const CATCH_UP_DAYS = 31;
// A long gap is spread over several nights, to spare the business database.
const CATCH_UPS_A_NIGHT = 7;
const FORGET_AFTER_DAYS = 400;

interface FollowUp {
  pipeline: string;
  date: string;
  reason: Purpose;
}

interface DueDays {
  pipelines: string[];
  dates: string[];
  lastNight: string;
  nightly: boolean;
}

/**
 * Enters the days that a run is about to read, and the nights that no run took. Doing so first means that a day is
 * caught up even if this run dies.
 */
function enterDue(ledger: Ledger, { pipelines, dates, lastNight, nightly }: DueDays): void {
  const recent = Array.from({ length: CATCH_UP_DAYS + 1 }, (_, index) => addDays(lastNight, index - CATCH_UP_DAYS));
  const entered = recent.filter((date) => dates.includes(date));
  for (const name of pipelines) {
    const entry = ledger.pipelines.find((other) => other.name === name) ?? { name, due: [] };
    if (!ledger.pipelines.includes(entry)) ledger.pipelines.push(entry);
    const { lastNight: previous } = entry;
    const missed = previous === undefined ? [] : recent.filter((date) => date > previous);
    const stillDue = entry.due.filter((date) => daysBetween(date, lastNight) <= CATCH_UP_DAYS);
    entry.due = [...new Set([...stillDue, ...missed, ...entered])].sort();
    if (previous === undefined ? nightly : previous < lastNight) entry.lastNight = lastNight;
  }
}

function forgetOldDays(ledger: Ledger, lastNight: string): void {
  ledger.days = ledger.days.filter(({ date, checkedAt, owed, told }) =>
    owed || told.length > 0
      ? daysBetween(checkedAt.slice(0, 10), lastNight) <= FORGET_AFTER_DAYS
      : daysBetween(date, lastNight) <= RECHECK_DAYS,
  );
}

/** Missed days, oldest first since their evidence expires first; then the week's bad days; then news that is owed. */
function followUps(ledger: Ledger, pipelines: string[], lastNight: string, pager?: string): FollowUp[] {
  const missed = ledger.pipelines
    .filter(({ name }) => pipelines.includes(name))
    .flatMap(({ name, due }) =>
      due
        .filter((date) => date < lastNight)
        .slice(0, CATCH_UPS_A_NIGHT)
        .map((date): FollowUp => ({ pipeline: name, date, reason: 'catchUp' })),
    );
  const reasonFor = (day: LedgerDay): Purpose | undefined => {
    if (day.date >= lastNight || !pipelines.includes(day.pipeline)) return undefined;
    if (missed.some(({ pipeline, date }) => date === day.date && pipeline === day.pipeline)) return undefined;
    if (needsPage(day.verdict) && daysBetween(day.date, lastNight) <= RECHECK_DAYS) return 'recheck';
    const followed = day.owed || day.told.some((told) => told.pager === pager);
    return pager !== undefined && followed && hasNews(day, pager) ? 'owed' : undefined;
  };
  const open = ledger.days.flatMap((day) => {
    const reason = reasonFor(day);
    return reason ? [{ pipeline: day.pipeline, date: day.date, reason }] : [];
  });
  return [missed, open].flatMap((days) => days.toSorted((a, b) => a.date.localeCompare(b.date)));
}

/** Only the nightly run, which is given no date, catches up and rechecks. A store that is down leaves it last night. */
export async function makePlan(job: Job, request: RunRequest): Promise<Plan> {
  const { config, pager } = job;
  const windows = chooseWindows(request, request.scheduledAt, config.timezone);
  const dates = windows.flatMap(({ date }) => date ?? []);
  const nightly = request.date === undefined && dates.length > 0;
  // A scheduled time in the future must not pass for a night that was run.
  const lastNight = yesterdayAt(Math.min(request.scheduledAt, Date.now()), config.timezone).date as string;
  const pipelines = config.pipelines.map(({ name }) => name);
  const reason: Purpose = nightly ? 'lastNight' : 'requested';
  const plan: Plan = {
    lastNight,
    backfill: windows.length > 1,
    tasks: windows.flatMap((window) => pipelines.map((pipeline) => ({ pipeline, window, reason }))),
    failures: [],
  };
  if (dates.length === 0) return plan;

  const consult = (ledger: Ledger): FollowUp[] => {
    enterDue(ledger, { pipelines, dates: nightly || pager ? dates : [], lastNight, nightly });
    if (!nightly) return [];
    forgetOldDays(ledger, lastNight);
    return followUps(ledger, pipelines, lastNight, pager?.name);
  };
  const more = await job.ledger.update(job.deadlines.plan(), consult).catch((error) => {
    // A run by hand needs nothing from the ledger yet, and reports the fault if it lasts.
    if (nightly) plan.failures.push(ledgerFailure(job, error));
    return consult(job.ledger.lastRead());
  });
  plan.tasks.push(...more.map(({ date, ...task }) => ({ ...task, window: windowOf(date, config.timezone) })));
  return plan;
}
