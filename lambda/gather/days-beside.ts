import { addDays } from '../model/days.ts';
import type { Report } from '../model/report.ts';
import { chooseWindows, isoInstant, type Window } from '../model/window.ts';
import type { Reading } from './reading.ts';

const DAY_MS = 86_400_000;

/** The nth day before or after a window. Beside one that is no business day, days are 24 hours from its edges. */
export function dayBeside(window: Window, days: number): Window {
  if (window.date !== null) return chooseWindows({ date: addDays(window.date, days) }, 0, window.timezone)[0] as Window;
  const from = days < 0 ? window.from + days * DAY_MS : window.to + (days - 1) * DAY_MS;
  return { ...window, from, to: from + DAY_MS };
}

/** A report of the very same window, whose end had passed when it was made. */
export async function storedReportOf({ storedReport }: Reading, window: Window): Promise<Report | undefined> {
  const report = window.date === null ? undefined : await storedReport(window.date);
  return report?.window.to === isoInstant(window.to) && Date.parse(report.generatedAt) >= window.to
    ? report
    : undefined;
}

export async function storedWeekBefore(reading: Reading): Promise<Report[]> {
  const week = Array.from({ length: 7 }, (_, back) => storedReportOf(reading, dayBeside(reading.window, -1 - back)));
  return (await Promise.all(week)).filter((report) => report !== undefined);
}
