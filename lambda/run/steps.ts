// A run in three steps, for a Step Functions Distributed Map. They hand over through the store.

import pLimit from 'p-limit';
import { ConfigError } from '../model/errors.ts';
import type { Outcome, Task } from '../model/outcome.ts';
import { windowOf } from '../model/window.ts';
import { hangUpsFinished } from '../sources/waiting.ts';
import { splitS3Uri } from '../store/store.ts';
import type { Job } from './job.ts';
import { inLanes } from './lanes.ts';
import { makePlan, type Plan, type RunRequest } from './plan.ts';
import { conclude, READS_AT_ONCE } from './run.ts';
import { runTask, storeResult, unfinished } from './task.ts';

const VERSION = 1;
// `finish` holds every item's report in memory.
const MOST_ITEMS = 10_000;

const folderOf = (plan: string): string => `.tieout/plans/${plan}`;
const resultKey = (plan: string, { pipeline, window }: Task): string =>
  `${folderOf(plan)}/results/${pipeline}/${window.date}.json`;

const pack = (content: Plan | Outcome): string => JSON.stringify({ version: VERSION, content });

function unpack<Content>(text: string): Content {
  const { version, content } = JSON.parse(text);
  if (version !== VERSION) throw new Error(`it has format ${version}, and this release reads format ${VERSION}`);
  return content;
}

export async function planStep(job: Job, request: RunRequest): Promise<{ bucket: string; key: string; plan: string }> {
  const place = splitS3Uri(job.store.root);
  if (!place) throw new ConfigError(`a plan needs its reports in S3, but they go to the folder ${job.store.root}`);
  const plan = await makePlan(job, request);
  const id = job.stamp.runId;
  const items = plan.tasks
    .filter(({ reason }) => reason !== 'owed')
    .map(({ pipeline, window }) => ({ step: 'item', plan: id, pipeline, date: window.date }));
  if (items.length > MOST_ITEMS) {
    throw new ConfigError(`the plan has ${items.length} items; the limit is ${MOST_ITEMS}, so give fewer days`);
  }
  const key = `${folderOf(id)}/items.json`;
  await job.store.put(`${folderOf(id)}/plan.json`, pack(plan));
  await job.store.put(key, JSON.stringify(items));
  return { bucket: place.bucket, key: [...place.prefix, key].join('/'), plan: id };
}

export async function itemStep(job: Job, plan: string, pipeline: string, date: string): Promise<Outcome> {
  // The reason is the plan's to give, which `finish` reads.
  const task: Task = { pipeline, window: windowOf(date, job.config.timezone), reason: 'requested' };
  const outcomes: Outcome[] = [];
  await inLanes([task], { lanes: 1, deadline: job.deadlines.reading }, async (_, deadline) => {
    outcomes.push(await runTask(job, task, { deadline, onStage: () => {} }));
  });
  const outcome = outcomes[0] as Outcome;
  await job.store.until(job.deadlines.index()).put(resultKey(plan, task), pack(outcome));
  await hangUpsFinished();
  return outcome;
}

async function resultOf(job: Job, plan: string, task: Task): Promise<Outcome> {
  try {
    const text = await job.store.get(resultKey(plan, task));
    if (text !== undefined) return { ...unpack<Outcome>(text), reason: task.reason };
  } catch (error) {
    // The item may have stored a good report, which this must not replace.
    const failure = `The item's result could not be read from ${job.store.root}: ${job.describe(error)}`;
    const { report } = unfinished(job, task, failure);
    return { report, reason: task.reason, seconds: 0, paged: false, failures: [failure] };
  }
  const note = 'The reconciliation left no result: its invocation crashed, timed out or never started.';
  return storeResult(job, task, unfinished(job, task, note));
}

export async function finishStep(job: Job, id: string): Promise<Outcome[]> {
  const text = await job.store.get(`${folderOf(id)}/plan.json`);
  if (text === undefined) throw new ConfigError(`plan: there is no plan ${id} in ${job.store.root}`);
  const plan = unpack<Plan>(text);
  const items = plan.tasks.filter(({ reason }) => reason !== 'owed');
  return conclude(job, plan, await pLimit(READS_AT_ONCE).map(items, (task) => resultOf(job, id, task)));
}
