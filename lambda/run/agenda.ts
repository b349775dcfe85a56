// Which days a run takes up beside those that it was asked for.

import { type Day, type Ledger, RECHECK_DAYS } from '../alert/ledger.ts';
import { hasNews } from '../alert/news.ts';
import { addDays, daysBetween } from '../model/days.ts';
import type { Purpose } from '../model/outcome.ts';
import { needsPage } from '../model/report.ts';

export const CATCH_UP_DAYS = 31;
// A long gap is spread over several nights, to spare the business database.
const CATCH_UPS_A_NIGHT = 7;
const FORGET_AFTER_DAYS = 400;

export interface FollowUp {
  pipeline: string;
  date: string;
  reason: Purpose;
}

interface Entry {
  pipelines: string[];
  dates: string[];
  lastNight: string;
  nightly: boolean;
}

/**
 * Enters the days that a run is about to read, and the nights that no run took. Doing so first means that a day is
 * caught up even if this run dies.
 */
export function enterDue(ledger: Ledger, { pipelines, dates, lastNight, nightly }: Entry): void {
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

export function forgetOldDays(ledger: Ledger, lastNight: string): void {
  ledger.days = ledger.days.filter(({ date, checkedAt, owed, told }) =>
    owed || told.length > 0
      ? daysBetween(checkedAt.slice(0, 10), lastNight) <= FORGET_AFTER_DAYS
      : daysBetween(date, lastNight) <= RECHECK_DAYS,
  );
}

/** Missed days, oldest first since their evidence expires first; then the week's bad days; then news that is owed. */
export function followUps(ledger: Ledger, pipelines: string[], lastNight: string, pager?: string): FollowUp[] {
  const missed = ledger.pipelines
    .filter(({ name }) => pipelines.includes(name))
    .flatMap(({ name, due }) =>
      due
        .filter((date) => date < lastNight)
        .slice(0, CATCH_UPS_A_NIGHT)
        .map((date): FollowUp => ({ pipeline: name, date, reason: 'catchUp' })),
    );
  const reasonFor = (day: Day): Purpose | undefined => {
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
