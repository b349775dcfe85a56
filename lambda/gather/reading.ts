import type { Source } from '../config/sources.ts';
import { describeError, isUnreachable, UnreachableError } from '../model/errors.ts';
import type { Evidence } from '../model/evidence.ts';
import type { Pipeline } from '../model/pipeline.ts';
import type { Reason } from '../model/reasons.ts';
import type { Report, StageError, StageName } from '../model/report.ts';
import type { Window } from '../model/window.ts';
import { withSession } from '../sources/connect.ts';
import type { Credentials } from '../sources/credentials.ts';
import { withRetries } from '../sources/retries.ts';
import type { SqlSession } from '../sources/sql/session.ts';
import { hangUpsFinished } from '../sources/waiting.ts';

export interface GatherContext {
  sources: Record<string, Source>;
  credentials: Credentials;
  /** How many shards of a stage are read at once. */
  concurrency: number;
  /** Aborts when reading must stop, so that there is time left to store and page. */
  deadline: AbortSignal;
  /** When that is at the latest, in epoch milliseconds. */
  endsAt?: number;
  onStage(stage: StageName, evidence: { rows: number } | undefined): void;
  onEvidence?(evidence: Evidence): void;
  /** The pipeline's latest stored report of a day; undefined when there is none. It rejects when it cannot be read. */
  storedReport(date: string): Promise<Report | undefined>;
}

/** One pipeline's window, as it is being read. */
export interface Reading extends GatherContext {
  pipeline: Pipeline;
  window: Window;
  errors: StageError[];
  uninvestigated: Reason<'uninvestigated'>[];
}

export type Attempt<Answer> =
  | { evidence: Answer; failure?: never; unreachable?: never }
  /** `unreachable`: the source is down or refuses the login. */
  | { evidence?: never; failure: string; unreachable?: boolean };

/**
 * Reads from the named source before the deadline, and never throws. After a passing fault, `read` is called again.
 * When it returns, the statements that the deadline cut short have been cancelled.
 */
export async function attempt<Answer>(
  { sources, credentials, deadline }: Pick<GatherContext, 'sources' | 'credentials' | 'deadline'>,
  name: string,
  read: (source: Source) => Promise<Answer>,
): Promise<Attempt<Answer>> {
  const source = sources[name] as Source;
  const resolveAndRead = async (): Promise<Answer> => {
    const resolved = await credentials.resolve(source).catch((cause) => {
      throw new UnreachableError('', { cause });
    });
    deadline.throwIfAborted();
    return read(resolved);
  };
  try {
    return { evidence: await withRetries(source, deadline, resolveAndRead) };
  } catch (error) {
    if (deadline.aborted) await hangUpsFinished();
    return { failure: describeError(error, credentials.secrets), ...(isUnreachable(error) && { unreachable: true }) };
  }
}

/** A stage that cannot be read becomes an error, and stops no other. */
export async function readStage<Answer>(
  reading: Reading,
  stage: StageName,
  name: string,
  read: (source: Source) => Promise<Answer>,
): Promise<Answer | undefined> {
  const { evidence, failure, unreachable } = await attempt(reading, name, read);
  if (failure === undefined) return evidence;
  const outOfTime = reading.deadline.aborted;
  reading.errors.push({
    stage,
    source: name,
    message: failure,
    ...(unreachable && { unreachable }),
    ...(outOfTime && { outOfTime }),
  });
  return undefined;
}

/** An `attempt` in a session of its own. */
export function attemptInSession<Answer>(
  reading: Reading,
  name: string,
  read: (session: SqlSession, source: Source) => Promise<Answer>,
): Promise<Attempt<Answer>> {
  const { window, deadline } = reading;
  return attempt(reading, name, (source) => withSession(source, window, deadline, (session) => read(session, source)));
}
