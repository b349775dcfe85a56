import { isDeepStrictEqual } from 'node:util';
import type { KafkaSource } from '../../config/sources.ts';
import { counted } from '../../model/figures.ts';
import { type KafkaStage, type Pipeline, sourcesOf, TABLE_ROLES } from '../../model/pipeline.ts';
import type { DoctorFinding, Trial } from '../../model/trial.ts';
import type { Visit } from '../visit.ts';
import { examineStage } from './shards.ts';
import type { Survey } from './survey.ts';
import { examineLoggedTables, examineSystemTables } from './system.ts';

interface Step {
  subject: string;
  run(): Promise<Trial[]>;
}

async function examineTopics(visit: Visit, stage: KafkaStage): Promise<Trial[]> {
  const { examineKafka } = await import('../../sources/kafka/examine.ts');
  const { evidence, failure } = await visit.step((source, limit) => examineKafka(source as KafkaSource, stage, limit));
  return evidence ?? [{ status: 'fail', message: `${visit.name} could not be read: ${failure}` }];
}

function* stepsOf(visit: Visit, pipeline: Pipeline, survey: Survey): Iterable<Step> {
  const subject = (stage: string): string => `pipelines.${pipeline.name}.${stage}`;
  const { kafka, partLog = [], raw, aggregate } = pipeline;
  for (const role of TABLE_ROLES) {
    const stage = pipeline[role];
    if (!stage || !sourcesOf(stage).includes(visit.name) || (role === 'raw' && isDeepStrictEqual(raw, aggregate)))
      continue;
    yield { subject: subject(role), run: () => examineStage(visit, role, stage, survey.of(stage)) };
  }
  if (kafka?.source === visit.name) yield { subject: subject('kafka'), run: () => examineTopics(visit, kafka) };
  for (const { source, tables } of partLog) {
    if (source === visit.name) yield { subject: subject('partLog'), run: () => examineLoggedTables(visit, tables) };
  }
}

function* systemSteps(visit: Visit, pipelines: Pipeline[]): Iterable<Step> {
  const countsInserts = pipelines.some(({ partLog }) => partLog?.some(({ source }) => source === visit.name));
  if (countsInserts || pipelines.some(({ raw }) => sourcesOf(raw ?? {}).includes(visit.name)))
    yield { subject: `sources.${visit.name}`, run: () => examineSystemTables(visit, countsInserts, pipelines) };
}

/** Logs in, then tries every stage that reads the source, over one connection at a time. */
export async function examineSource(visit: Visit, pipelines: Pipeline[], survey: Survey): Promise<DoctorFinding[]> {
  const subject = `sources.${visit.name}`;
  const failure = await visit.logIn();
  if (failure !== undefined)
    return [{ subject, ...visit.failed('It could not be reached, so no stage on it was tried', failure) }];
  const { account } = visit.grantee;
  const findings: DoctorFinding[] = account ? [{ subject, status: 'ok', message: `Logged in as ${account}.` }] : [];

  const steps = [
    ...systemSteps(visit, pipelines),
    ...pipelines.flatMap((pipeline) => [...stepsOf(visit, pipeline, survey)]),
  ];
  for (const [index, step] of steps.entries()) {
    if (visit.hasGivenUp) {
      const message = `It does not answer, which leaves ${counted(steps.length - index, 'stage')} untried.`;
      return [...findings, { subject, status: 'fail', message }];
    }
    findings.push(...(await step.run()).map((trial) => ({ subject: step.subject, ...trial })));
  }
  return findings;
}
