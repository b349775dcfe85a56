import { isDeepStrictEqual } from 'node:util';
import type { KafkaSource } from '../../config/sources.ts';
import { counted } from '../../model/figures.ts';
import { type KafkaStage, type Pipeline, TABLE_ROLES } from '../../model/pipeline.ts';
import type { Probe } from '../../model/probe.ts';
import type { Visit } from '../visit.ts';
import type { Finding } from './finding.ts';
import { examineLoggedTables, examineSystemTables } from './system.ts';
import { examineTable } from './table.ts';

interface Trial {
  subject: string;
  run(): Promise<Probe[]>;
}

// One table may be locked. After a second wait the server is taken to be silent, so that the time is bounded.
const MOST_SILENCES = 2;

async function examineTopics(visit: Visit, stage: KafkaStage): Promise<Probe[]> {
  const { examineKafka } = await import('../../sources/kafka/examine.ts');
  const { evidence, failure } = await visit.step((source, limit) => examineKafka(source as KafkaSource, stage, limit));
  return evidence ?? [{ status: 'fail', message: `${visit.name} could not be read: ${failure}` }];
}

function* trialsOf(visit: Visit, pipeline: Pipeline): Iterable<Trial> {
  const subject = (stage: string): string => `pipelines.${pipeline.name}.${stage}`;
  const { kafka, partLog = [], raw, aggregate } = pipeline;
  for (const role of TABLE_ROLES) {
    const stage = pipeline[role];
    if (stage?.source !== visit.name || (role === 'raw' && isDeepStrictEqual(raw, aggregate))) continue;
    yield { subject: subject(role), run: () => examineTable(visit, role, stage) };
  }
  if (kafka?.source === visit.name) yield { subject: subject('kafka'), run: () => examineTopics(visit, kafka) };
  for (const { source, tables } of partLog) {
    if (source === visit.name) yield { subject: subject('partLog'), run: () => examineLoggedTables(visit, tables) };
  }
}

function* systemTrials(visit: Visit, pipelines: Pipeline[]): Iterable<Trial> {
  const countsInserts = pipelines.some(({ partLog }) => partLog?.some(({ source }) => source === visit.name));
  if (countsInserts || pipelines.some(({ raw }) => raw?.source === visit.name))
    yield { subject: `sources.${visit.name}`, run: () => examineSystemTables(visit, countsInserts) };
}

/** Logs in, then tries every stage that reads the source, over one connection at a time. */
export async function examineSource(visit: Visit, pipelines: Pipeline[]): Promise<Finding[]> {
  const subject = `sources.${visit.name}`;
  const failure = await visit.logIn();
  if (failure !== undefined)
    return [{ subject, ...visit.failed('It could not be reached, so no stage on it was tried', failure) }];
  const { account } = visit.grantee;
  const findings: Finding[] = account ? [{ subject, status: 'ok', message: `Logged in as ${account}.` }] : [];

  const trials = [
    ...systemTrials(visit, pipelines),
    ...pipelines.flatMap((pipeline) => [...trialsOf(visit, pipeline)]),
  ];
  for (const [index, trial] of trials.entries()) {
    if (visit.unreachable || visit.silences >= MOST_SILENCES) {
      const message = `It does not answer, which leaves ${counted(trials.length - index, 'stage')} untried.`;
      return [...findings, { subject, status: 'fail', message }];
    }
    findings.push(...(await trial.run()).map((probe) => ({ subject: trial.subject, ...probe })));
  }
  return findings;
}
