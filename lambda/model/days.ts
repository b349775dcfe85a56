// Business days as YYYY-MM-DD, which sort as text.
const DAY_MS = 86_400_000;

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

export function daysBetween(earlier: string, later: string): number {
  return (Date.parse(later) - Date.parse(earlier)) / DAY_MS;
}

/** Last night's day is one day old. */
export function ageOf(date: string, lastNight: string): number {
  return daysBetween(date, lastNight) + 1;
}

/** One day, or FIRST..LAST. */
export function spanOf(dates: string[]): string {
  const sorted = dates.toSorted();
  return [...new Set([sorted[0], sorted.at(-1)])].join('..');
}
