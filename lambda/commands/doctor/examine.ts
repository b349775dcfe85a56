import { dirname } from 'node:path';
import { styleText } from 'node:util';
import { type ConfigChoice, loadConfig } from '../../config/file.ts';
import { counted } from '../../model/figures.ts';
import type { DoctorFinding, Trial } from '../../model/trial.ts';
import { yesterdayAt } from '../../model/window.ts';
import { createCredentials } from '../../sources/credentials.ts';
import { Visit } from '../visit.ts';
import { examineSource } from './source.ts';
import { examineStore } from './store.ts';
import { Survey } from './survey.ts';

interface ExamineOptions extends ConfigChoice {
  /** How long each thing that is tried may take. */
  patienceMs: number;
}

async function examinePager(topicArn: string | undefined, patienceMs: number): Promise<Trial[]> {
  if (topicArn) return (await import('./topic.ts')).examineTopic(topicArn, patienceMs);
  return [{ status: 'ok', message: 'No topic is set, so pages go to standard error. The stack sets its own.' }];
}

const about = (subject: string, trials: Trial[]): DoctorFinding[] => trials.map((trial) => ({ subject, ...trial }));

/** Everything is tried at once, and yielded in the file's order. It throws only a ConfigError, before it connects. */
export async function* examine(options: ExamineOptions): AsyncIterable<DoctorFinding> {
  const { configFile, variables, patienceMs } = options;
  const { sources, pipelines, timezone, reports, pager } = loadConfig(options);
  const credentials = createCredentials(variables, dirname(configFile));
  const window = yesterdayAt(Date.now(), timezone);
  const survey = new Survey();
  const ofSources = Object.keys(sources).map((name) =>
    examineSource(new Visit(name, { sources, credentials, window, patienceMs }), pipelines, survey),
  );
  const examinations = [
    ...ofSources,
    Promise.all(ofSources).then(() => pipelines.flatMap((pipeline) => survey.conclude(pipeline))),
    examineStore(reports, dirname(configFile), patienceMs).then((trials) => about('reports', trials)),
    examinePager(pager, patienceMs).then((trials) => about('pager', trials)),
  ];
  for (const examination of examinations) yield* await examination;
}

const COLOURS = { ok: 'green', warn: 'yellow', fail: 'red' } as const;

function describe({ status, message, fix }: DoctorFinding): string {
  const label = status.padEnd(4);
  const painted = process.stdout.isTTY && process.stdout.hasColors() ? styleText(COLOURS[status], label) : label;
  // A fix has a line to itself, so that it can be pasted.
  return `  ${painted}  ${message}${fix ? `\n        ${fix}` : ''}`;
}

/** Prints each finding as it comes, and says whether none failed. */
export async function printFindings(findings: AsyncIterable<DoctorFinding>, json: boolean): Promise<boolean> {
  const counts = { ok: 0, warn: 0, fail: 0 };
  let subject: string | undefined;
  for await (const finding of findings) {
    counts[finding.status]++;
    if (!json && finding.subject !== subject) console.log(finding.subject);
    console.log(json ? JSON.stringify(finding) : describe(finding));
    subject = finding.subject;
  }
  const tally = `${counted(counts.fail, 'failure')}, ${counted(counts.warn, 'warning')}`;
  if (!json) console.log(`\n${counts.fail > 0 ? 'Not ready' : 'Ready to run'}: ${tally}.`);
  return counts.fail === 0;
}
