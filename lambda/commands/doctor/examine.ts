import { dirname } from 'node:path';
import { type ConfigChoice, loadConfig } from '../../config/file.ts';
import type { Probe } from '../../model/probe.ts';
import { chooseWindows, type Window } from '../../model/window.ts';
import { createCredentials } from '../../sources/credentials.ts';
import { Visit } from '../visit.ts';
import type { Finding } from './finding.ts';
import { examineSource } from './source.ts';
import { examineStore } from './store.ts';

export interface ExamineOptions extends ConfigChoice {
  /** How long each thing that is tried may take. */
  patienceMs: number;
}

async function examinePager(topicArn: string | undefined, patienceMs: number): Promise<Probe[]> {
  if (topicArn) return (await import('./topic.ts')).examineTopic(topicArn, patienceMs);
  return [{ status: 'ok', message: 'No topic is set, so pages go to standard error. The stack sets its own.' }];
}

const about = (subject: string, probes: Probe[]): Finding[] => probes.map((probe) => ({ subject, ...probe }));

/** Everything is tried at once, and yielded in the file's order. It throws only a ConfigError, before it connects. */
export async function* examine(options: ExamineOptions): AsyncIterable<Finding> {
  const { configFile, variables, patienceMs } = options;
  const { sources, pipelines, timezone, reports, pager } = loadConfig(options);
  const credentials = createCredentials(variables, dirname(configFile));
  const window = chooseWindows({}, Date.now(), timezone)[0] as Window;
  const examinations = [
    ...Object.keys(sources).map((name) =>
      examineSource(new Visit(name, { sources, credentials, window, patienceMs }), pipelines),
    ),
    examineStore(reports, dirname(configFile), patienceMs).then((probes) => about('reports', probes)),
    examinePager(pager, patienceMs).then((probes) => about('pager', probes)),
  ];
  for (const examination of examinations) yield* await examination;
}
