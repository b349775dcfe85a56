import pLimit from 'p-limit';
import type { Evidence } from '../model/evidence.ts';
import { blockersOf, isOwnResult, type Outcome, type Task } from '../model/outcome.ts';
import { needsPage, type StageName, worstVerdict } from '../model/report.ts';
import { hangUpsFinished } from '../sources/waiting.ts';
import { type Job, type JobOptions, openJob } from './job.ts';
import { inLanes } from './lanes.ts';
import { page } from './paging.ts';
import { makePlan, type Plan, type RunRequest } from './plan.ts';
import { publishIndex } from './publish-index.ts';
import { recall, runTask } from './task.ts';

export interface Progress {
  planned?(plan: Plan): void;
  started?(task: Task): void;
  /** The evidence is undefined when the stage could not be read. */
  stageRead?(task: Task, stage: StageName, evidence: { rows: number } | undefined): void;
  /** All that the verdict rests on. */
  gathered?(evidence: Evidence): void;
  /** The report is stored; pages come later. */
  finished?(task: Task, outcome: Outcome): void;
  ended?(outcomes: Outcome[]): void;
}

interface RunOptions extends JobOptions, RunRequest {
  progress?: Progress;
  /** How long a pipeline's page may wait for the rest of the run. */
  patienceMs?: number;
}

const PATIENCE_MS = 60_000;
export const READS_AT_ONCE = 16;

/** Pages, and then updates the index. A failure that is the whole run's is added to every outcome. */
export async function conclude(job: Job, plan: Plan, results: Outcome[]): Promise<Outcome[]> {
  const owed = plan.tasks.filter(({ reason }) => reason === 'owed');
  const outcomes = [...results, ...(await pLimit(READS_AT_ONCE).map(owed, (task) => recall(job, task))).flat()];
  const failures = [...plan.failures, ...(await page(job, plan, outcomes))];

  const latest = outcomes.flatMap(({ report, location }) => (location && report.date ? [report] : []));
  try {
    if (latest.length > 0) await publishIndex(job.store.until(job.deadlines.index()), latest);
  } catch (error) {
    failures.push(`The index could not be updated in ${job.store.root}: ${job.describe(error)}`);
  }
  return outcomes.map((outcome) => ({ ...outcome, failures: [...new Set([...outcome.failures, ...failures])] }));
}

/** Reconciles, stores and pages. It throws only a ConfigError, and only before it connects to anything. */
export async function run(options: RunOptions): Promise<Outcome[]> {
  const { progress, patienceMs = PATIENCE_MS } = options;
  const job = await openJob(options);
  const plan = await makePlan(job, options);
  const tasks = plan.tasks.filter(({ reason }) => reason !== 'owed');
  progress?.planned?.(plan);

  const finished = new Map<Task, Outcome>();
  // Pages wait for the end of the run, so as to be few. A slow pipeline must not hold up another's, though.
  let earlyPages: Promise<unknown> = Promise.resolve();
  const timers: NodeJS.Timeout[] = [];
  const pageSoon = (outcome: Outcome): void => {
    const pageNow = (): void => {
      // What fails here is tried again, and reported, at the end.
      const trial = { ...outcome, failures: [...outcome.failures] };
      earlyPages = earlyPages.then(async () => {
        if (Date.now() < job.deadlines.reading) await page(job, plan, [trial]);
        outcome.paged = trial.paged;
      });
    };
    timers.push(setTimeout(pageNow, patienceMs));
  };

  await inLanes(tasks, { lanes: job.config.concurrency, deadline: job.deadlines.reading }, async (task, deadline) => {
    progress?.started?.(task);
    const onStage = (stage: StageName, evidence: { rows: number } | undefined): void =>
      progress?.stageRead?.(task, stage, evidence);
    const outcome = await runTask(job, task, { deadline, onStage, onEvidence: progress?.gathered });
    finished.set(task, outcome);
    progress?.finished?.(task, outcome);
    const isOwn = task.reason === 'lastNight' || task.reason === 'requested';
    const { report } = outcome;
    if (isOwn && !plan.backfill && needsPage(report.verdict) && !blockersOf(report)) pageSoon(outcome);
  });
  timers.forEach(clearTimeout);
  await earlyPages;

  const results = tasks.flatMap((task) => finished.get(task) ?? []);
  const outcomes = await conclude(job, plan, results);
  // A statement that the deadline cut short may still be being cancelled.
  await hangUpsFinished();
  progress?.ended?.(outcomes);
  return outcomes;
}

export function exitStatus(outcomes: Outcome[]): 0 | 1 | 3 {
  if (outcomes.some(({ failures }) => failures.length > 0)) return 3;
  // An earlier pass that stands is not this run's to claim.
  const verdicts = outcomes
    .filter(isOwnResult)
    .map(({ report, inconclusive }) => (inconclusive && report.verdict !== 'fail' ? 'error' : report.verdict));
  return ({ pass: 0, warn: 0, fail: 1, error: 3 } as const)[worstVerdict(verdicts)];
}
