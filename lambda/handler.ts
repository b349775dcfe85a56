import { join } from 'node:path';
import * as z from 'zod';
import { ConfigError } from './core/errors.ts';
import type { Report } from './core/report.ts';
import { parseInstant } from './core/window.ts';
import { type Outcome, run } from './run.ts';

interface LambdaContext {
  getRemainingTimeInMillis(): number;
}

type Result = Pick<Report, 'pipeline' | 'date' | 'verdict' | 'runId'> & Omit<Outcome, 'report'>;

const DELIVERY_RESERVE_MS = 90_000;

// Strict, so that a misspelt "date" cannot reconcile yesterday instead.
const eventSchema = z
  .strictObject({ scheduledTime: z.string(), pipeline: z.string(), date: z.string(), from: z.string(), to: z.string() })
  .partial();

function toResult({ report: { pipeline, date, verdict, runId }, ...delivery }: Outcome): Result {
  return { pipeline, date, verdict, runId, ...delivery };
}

export async function handler(event: unknown, context: LambdaContext): Promise<Result[]> {
  const { data, error } = eventSchema.safeParse(event ?? {});
  if (!data) {
    const accepted = Object.keys(eventSchema.shape).join(', ');
    throw new ConfigError(`the event is not valid: ${z.prettifyError(error)}; accepted, all as text: ${accepted}`);
  }
  const { scheduledTime, ...choice } = data;
  const remaining = context.getRemainingTimeInMillis();
  const outcomes = await run({
    ...choice,
    configFile: join(process.env.LAMBDA_TASK_ROOT ?? '.', 'tieout.yaml'),
    // A retry may arrive hours late; only an invocation by hand has no scheduled time.
    scheduledAt: scheduledTime === undefined ? Date.now() : parseInstant('scheduledTime', scheduledTime, 'UTC'),
    variables: process.env,
    timeoutMs: remaining - Math.min(DELIVERY_RESERVE_MS, remaining / 2),
    progress: { finished: (outcome) => console.log(JSON.stringify(toResult(outcome))) },
  });

  // A verdict that was delivered is a success. Anything undelivered fails the invocation, so that Lambda retries.
  const failures = outcomes.flatMap(({ report, failures }) =>
    failures.map((failure) => `${report.pipeline}: ${failure}`),
  );
  if (failures.length > 0) throw new Error(failures.join('\n'));
  return outcomes.map(toResult);
}
