// One pipeline and window: reconciled, and stored.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { dayIn } from '../alert/ledger.ts';
import { gather } from '../gather/gather.ts';
import type { GatherContext } from '../gather/reading.ts';
import { reportFolder } from '../model/layout.ts';
import {
  blockersOf,
  decidesNothing,
  emptyChecks,
  failedChecks,
  isWholeDay,
  type Outcome,
  type Task,
  undecidedChecks,
  unfinishedReport,
} from '../model/outcome.ts';
import type { Pipeline } from '../model/pipeline.ts';
import { type CheckName, needsPage, type Reconciled, type Report } from '../model/report.ts';
import { isoInstant, type Window } from '../model/window.ts';
import { CAUSE_WORDS } from '../render/report/causes.ts';
import { writeReport } from '../render/report.ts';
import { describeStageError } from '../render/wording.ts';
import { decide } from '../verdict/decide.ts';
import type { CauseId } from '../verdict/diagnose.ts';
import type { Job } from './job.ts';
import { publishReport, readReport } from './publish.ts';

// A cause that is missing here needs its words in render/report/causes.ts.
CAUSE_WORDS satisfies Record<CauseId, unknown>;

const WIND_DOWN_MS = 10_000;

const latestOf = ({ store }: Job, report: Report): string => `${store.root}/${reportFolder(report)}/report.html`;

export function unfinished(job: Job, task: Task, note: string): Reconciled {
  return {
    report: unfinishedReport(task, { ...job.stamp, generatedAt: isoInstant(Date.now()) }, note),
    differences: [],
  };
}

/** Why the day's earlier report says more than this one, if it does. */
function whyItStands(earlier: Report, report: Report): string | undefined {
  const failed = failedChecks(earlier);
  const stands = (check: CheckName, why: string): string =>
    `The ${check} check could not be decided again, so the earlier finding stands. ${why}`;
  const undecided = failed.find((name) => undecidedChecks(report).includes(name));
  if (undecided) return stands(undecided, report.checks[undecided]?.summary ?? report.notes.join(' '));
  const emptied = failed.find((name) => emptyChecks(report).includes(name) && !emptyChecks(earlier).includes(name));
  if (emptied) return stands(emptied, 'The rows that it failed on are all gone, and may have expired.');
  if (!blockersOf(report) || needsPage(earlier.verdict) || decidesNothing(earlier)) return undefined;
  const why = report.errors.length > 0 ? report.errors.map(describeStageError) : report.notes;
  return `This run could not check the day, so the report of ${earlier.generatedAt} stands. ${why.join(' ')}`;
}

async function standing({ store }: Job, report: Report): Promise<{ earlier: Report; summary: string } | undefined> {
  if (!isWholeDay(report) || undecidedChecks(report).length + emptyChecks(report).length === 0) return undefined;
  const earlier = await readReport(store, report.pipeline, report.date);
  if (!earlier || !isWholeDay(earlier)) return undefined;
  const summary = whyItStands(earlier, report);
  return summary === undefined ? undefined : { earlier, summary };
}

export async function storeResult(job: Job, { reason }: Task, reconciled: Reconciled): Promise<Outcome> {
  const outcome: Outcome = { report: reconciled.report, reason, seconds: 0, paged: false, failures: [] };
  try {
    const kept = await standing(job, reconciled.report).catch(async (error) => {
      if (reconciled.report.verdict === 'fail') return undefined;
      const copy = await publishReport(job.store, reconciled, { asLatest: false });
      throw new Error(`it is kept only as ${copy}, since it might replace a fail: ${job.describe(error)}`);
    });
    if (kept) {
      outcome.report = kept.earlier;
      outcome.location = latestOf(job, kept.earlier);
      outcome.inconclusive = { summary: kept.summary };
    }
    (outcome.inconclusive ?? outcome).location = await publishReport(job.store, reconciled, { asLatest: !kept });
  } catch (error) {
    outcome.failures.push(`The report could not be stored in ${job.store.root}: ${job.describe(error)}`);
  }
  return outcome;
}

export async function reconcile(
  pipeline: Pipeline,
  window: Window,
  stamp: Pick<Report, 'runId' | 'producedBy'>,
  context: GatherContext,
): Promise<Reconciled> {
  const isLive = window.to > Date.now();
  const { evidence, differences, keysOfTraces } = await gather({
    ...context,
    pipeline,
    window,
    errors: [],
    uninvestigated: [],
  });
  context.onEvidence?.(evidence);
  const run = { window, isLive, stamp: { ...stamp, generatedAt: isoInstant(Date.now()) } };
  const findings = decide(evidence);
  const toResend = findings.resend?.traces.flatMap((index) => keysOfTraces[index] ?? []);
  return { report: writeReport(evidence, findings, run), differences, toResend };
}

/** Never throws. Reading stops when `deadline` aborts. */
export async function runTask(
  job: Job,
  task: Task,
  { deadline, onStage, onEvidence }: Pick<GatherContext, 'deadline' | 'onStage' | 'onEvidence'>,
): Promise<Outcome> {
  const startedAt = performance.now();
  const { config, credentials, store } = job;
  const pipeline = config.pipelines.find(({ name }) => name === task.pipeline) as Pipeline;
  const storedReport = (date: string): Promise<Report | undefined> => readReport(store, pipeline.name, date);
  const context = {
    sources: config.sources,
    concurrency: config.concurrency,
    credentials,
    deadline,
    onStage,
    onEvidence,
    storedReport,
    endsAt: job.deadlines.reading,
  };

  const ended = new AbortController();
  const overdue = async (): Promise<never> => {
    if (!deadline.aborted) await once(deadline, 'abort', ended);
    await sleep(Math.max(0, Math.min(WIND_DOWN_MS, (job.deadlines.reports - Date.now()) / 2)), undefined, ended);
    throw new Error('it went on past its time limit');
  };
  const reconciled = await Promise.race([reconcile(pipeline, task.window, job.stamp, context), overdue()])
    .catch((error) => unfinished(job, task, `The reconciliation did not finish: ${job.describe(error)}.`))
    .finally(() => ended.abort());
  return { ...(await storeResult(job, task, reconciled)), seconds: (performance.now() - startedAt) / 1000 };
}

/** An `owed` day's outcome, from its stored report. Without that report, the ledger's verdict is all there is to tell. */
export async function recall(job: Job, task: Task): Promise<Outcome[]> {
  const { pipeline, window } = task;
  const common = { reason: task.reason, seconds: 0, paged: false, failures: [] };
  const stored = await readReport(job.store, pipeline, window.date as string).catch(() => undefined);
  const day = dayIn(job.ledger.lastRead(), { pipeline, date: window.date });
  if (!day) return [];
  if (stored && Date.parse(stored.generatedAt) >= Date.parse(day.checkedAt)) {
    return [{ ...common, report: stored, location: latestOf(job, stored) }];
  }
  const { report } = unfinished(job, task, `The report of ${day.checkedAt} is not in the store; run the day again.`);
  return [{ ...common, report: { ...report, verdict: day.verdict, generatedAt: day.checkedAt } }];
}
