// What runs remember: one file, so that a run's requests do not grow with history and one write covers every pipeline.

import * as z from 'zod';
import { CHECK_NAMES, VERDICTS } from '../model/report.ts';
import { daysBetween } from '../model/window.ts';

const VERSION = 1;
/** For so many nights, a day that stands at fail or error is read again. */
export const RECHECK_DAYS = 7;

const told = z.object({
  /** What was printed on a laptop has not reached on-call, so each pager is told for itself. */
  pager: z.string(),
  incidentKey: z.string(),
  /** Absent until the page is known to have gone, and again once the day reconciles. */
  verdict: z.enum(['fail', 'error']).optional(),
  /** The page was about an outage, and not about the day's own state. */
  outage: z.boolean().optional(),
});

const day = z.object({
  pipeline: z.string(),
  date: z.iso.date(),
  verdict: z.enum(VERDICTS),
  checkedAt: z.string(),
  /** The checks that have failed, and have not been cleared since. */
  failed: z.array(z.enum(CHECK_NAMES)),
  outage: z.boolean(),
  /** A page is owed however old the day gets. Without this, only a recheck pages for it. */
  owed: z.boolean(),
  told: z.array(told),
  /** Last night's date when a look-back found the day bad. Its rechecks count from then. */
  since: z.iso.date().optional(),
});

const agenda = z.object({
  name: z.string(),
  /** The latest day that has been entered in `due`, which a day leaves when its report is stored. */
  lastNight: z.iso.date().optional(),
  due: z.array(z.iso.date()),
  /** Days that a look-back could not settle. They are looked at even once `lookBack` has passed them. */
  unlooked: z.array(z.iso.date()).optional(),
  /** For each date, the runs that began to reconcile it and have not ended. */
  begun: z.record(z.iso.date(), z.number()).optional(),
  /** The runs that have begun one of its days since any day was finished, and the last of them. */
  /** How many days before last night's the warehouse was last seen to shed its rows, without a TTL. */
  shedsAfter: z.number().optional(),
  unended: z.object({ runs: z.number(), runId: z.string() }).optional(),
});

const ledgerSchema = z.object({
  version: z.literal(VERSION),
  pipelines: z.array(agenda),
  /** Only days that stand at fail or error, or whose recovery has yet to be sent. */
  days: z.array(day),
  /** Held by the run that is sending pages. */
  lease: z.object({ holder: z.string(), until: z.number() }).optional(),
});

export type Ledger = z.infer<typeof ledgerSchema>;
export type LedgerDay = z.infer<typeof day>;

export const emptyLedger = (): Ledger => ({ version: VERSION, pipelines: [], days: [] });

export function parseLedger(text: string): Ledger {
  let value: { version?: unknown } | undefined;
  try {
    value = JSON.parse(text);
  } catch {
    // The schema refuses it below.
  }
  if (typeof value?.version === 'number' && value.version > VERSION) {
    throw new Error(`it has format ${value.version}, and this release reads format ${VERSION}; upgrade Tieout`);
  }
  const { data } = ledgerSchema.safeParse(value);
  if (!data) throw new Error('it is damaged; restore it, or delete it to forget what has been paged');
  return data;
}

export function isRecent({ date, since = date }: LedgerDay, lastNight: string): boolean {
  return daysBetween(since, lastNight) <= RECHECK_DAYS;
}

export function dayIn(
  { days }: Ledger,
  { pipeline, date }: { pipeline: string; date: string | null },
): LedgerDay | undefined {
  return days.find((entry) => entry.date === date && entry.pipeline === pipeline);
}
