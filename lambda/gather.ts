import type { Pipeline, TableRole } from './core/config/pipeline.ts';
import type { ClickHouseSource, KafkaSource, Source } from './core/config/sources.ts';
import { describeError } from './core/errors.ts';
import { STAGE_NAMES, type StageError, type StageName, type Stages, type TableEvidence } from './core/report.ts';
import type { Window } from './core/window.ts';
import { withSession } from './sources/connect.ts';
import type { Credentials } from './sources/credentials.ts';
import { readTable } from './sources/table.ts';

export interface GatherContext {
  sources: Record<string, Source>;
  credentials: Credentials;
  /** Aborts when reading must stop, so that there is time left to store and page. */
  deadline: AbortSignal;
  onStage(stage: StageName, evidence: Stages[StageName]): void;
}

async function beforeDeadline<Result>(deadline: AbortSignal, work: () => Promise<Result>): Promise<Result> {
  deadline.throwIfAborted();
  let giveUp = (): void => {};
  const expired = new Promise<never>((_, reject) => {
    giveUp = () => reject(deadline.reason);
  });
  deadline.addEventListener('abort', giveUp);
  return Promise.race([expired, work()]).finally(() => deadline.removeEventListener('abort', giveUp));
}

/** Reads all of a pipeline's stages at once. One that cannot be read becomes an error, and stops no other. */
export async function gather(
  pipeline: Pipeline,
  window: Window,
  { sources, credentials, deadline, onStage }: GatherContext,
): Promise<{ stages: Stages; errors: StageError[] }> {
  const errors: StageError[] = [];

  async function attempt<Evidence>(
    stage: StageName,
    name: string,
    read: (source: Source) => Promise<Evidence>,
  ): Promise<Evidence | undefined> {
    try {
      return await beforeDeadline(deadline, async () => read(await credentials.resolve(sources[name] as Source)));
    } catch (error) {
      errors.push({ stage, source: name, message: describeError(error, credentials.secrets) });
      return undefined;
    }
  }

  async function table(role: TableRole): Promise<TableEvidence | undefined> {
    const stage = pipeline[role];
    if (!stage) return undefined;
    const sumsGross = role === 'business' && pipeline.thresholds.deviation.base === 'gross';
    return attempt(role, stage.source, (source) =>
      withSession(source, window, deadline, (session) => readTable(session, { role, stage, window, sumsGross })),
    );
  }

  async function kafka(): Promise<Stages['kafka']> {
    const stage = pipeline.kafka;
    if (!stage) return undefined;
    const { readKafka } = await import('./sources/kafka.ts');
    return attempt('kafka', stage.source, (source) => readKafka(source as KafkaSource, stage, window));
  }

  async function partLog(): Promise<Stages['partLog']> {
    const { readPartLog, sumPartLogs } = await import('./sources/part-log.ts');
    const logs = await Promise.all(
      (pipeline.partLog ?? []).map(({ source: name, tables }) =>
        attempt('partLog', name, (source) =>
          withSession(source, window, deadline, (session) =>
            readPartLog(session, tables, (source as ClickHouseSource).cluster, window),
          ),
        ),
      ),
    );
    // The sum of some servers would read as a loss.
    return logs.every((log) => log !== undefined) ? sumPartLogs(logs) : undefined;
  }

  const readers: { [Name in StageName]: () => Promise<Stages[Name]> } = {
    business: () => table('business'),
    kafka,
    partLog,
    raw: () => table('raw'),
    aggregate: () => table('aggregate'),
  };
  const entries = await Promise.all(
    STAGE_NAMES.filter((name) => pipeline[name]).map(async (name) => {
      const evidence = await readers[name]();
      onStage(name, evidence);
      return evidence ? [[name, evidence]] : [];
    }),
  );
  errors.sort((a, b) => STAGE_NAMES.indexOf(a.stage) - STAGE_NAMES.indexOf(b.stage));
  return { stages: Object.fromEntries(entries.flat()), errors };
}
