import type { Ledger } from '../alert/ledger.ts';
import type { Purpose, Task } from '../model/outcome.ts';
import { chooseWindows, type Window, type WindowChoice } from '../model/window.ts';
import { enterDue, type FollowUp, followUps, forgetOldDays } from './agenda.ts';
import { type Job, ledgerFailure } from './job.ts';

export interface Request extends WindowChoice {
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

export function windowOf({ config }: Job, date: string): Window {
  return chooseWindows({ date }, Date.now(), config.timezone)[0] as Window;
}

/** Only the nightly run, which is given no date, catches up and rechecks. A store that is down leaves it last night. */
export async function makePlan(job: Job, request: Request): Promise<Plan> {
  const { config, pager } = job;
  const windows = chooseWindows(request, request.scheduledAt, config.timezone);
  const dates = windows.flatMap(({ date }) => date ?? []);
  const nightly = request.date === undefined && dates.length > 0;
  // A scheduled time in the future must not pass for a night that was run.
  const lastNight = chooseWindows({}, Math.min(request.scheduledAt, Date.now()), config.timezone)[0]?.date as string;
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
  plan.tasks.push(...more.map(({ date, ...task }) => ({ ...task, window: windowOf(job, date) })));
  return plan;
}
