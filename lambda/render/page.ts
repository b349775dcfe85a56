// A notice for each kind of subscriber, within what SNS takes.

import { counted, shortened } from '../model/figures.ts';
import { decidesNothing, type Outcome } from '../model/outcome.ts';
import type { Notice, Page, Severity } from '../model/page.ts';
import { checksOf, needsPage, type Report } from '../model/report.ts';
import { countByState, headlineOf, leadOf, noticeLines, periodsOf } from './page-text.ts';
import { plainLines } from './wording.ts';

const JSON_VERSION = 1;
const LONGEST_SUBJECT = 99;
const LONGEST_SMS = 140;
const LONGEST_TEXT = 2000;
const MOST_LISTED = 50;
// SNS takes 262,144 bytes, attributes included. The rest is for the attributes' names and types.
const MOST_BYTES = 260_000;
const MOST_NAME_BYTES = 60_000;

const bytesOf = (value: unknown): number => new TextEncoder().encode(JSON.stringify(value)).length;

/** SNS refuses a subject with a control character, and gateways for email and SMS are safest with ASCII. */
const ascii = (text: string, longest: number): string => text.replace(/[^ -~]+/g, '?').slice(0, longest);

const clipped = (text: string, longest: number): string => shortened(text, longest).toWellFormed();

function pipelineAttribute(names: string[]): string[] {
  const unique = [...new Set(names)].map((name) => name.toWellFormed());
  while (bytesOf(unique) > MOST_NAME_BYTES) unique.length = Math.floor(unique.length * 0.9);
  return unique;
}

function severityOf({ verdict }: Report): Severity {
  return needsPage(verdict) ? verdict : 'recovered';
}

function subjectOf({ kind, source, outcomes }: Notice, report: Report): string {
  const onlyCloses = kind === 'recovery' && outcomes.some((outcome) => decidesNothing(outcome.report));
  const start = `Tieout ${onlyCloses ? 'CLOSED' : severityOf(report).toUpperCase()}`;
  const period = periodsOf(outcomes);
  if (outcomes.length === 1) return `${start} ${ascii(report.pipeline, 40)} ${period}: ${headlineOf(report)}`;
  const reports = counted(outcomes.length, 'report');
  if (kind === 'outage') return `${start} ${ascii(source ?? 'run', 30)} ${period}: ${reports} could not be checked`;
  const alone = outcomes.every((outcome) => outcome.report.pipeline === report.pipeline);
  return `${start} ${alone ? `${ascii(report.pipeline, 30)} ` : ''}${period}: ${countByState(outcomes)}`;
}

/** The figures give way to the hop and the cause, which names the runbook's section. */
function smsOf(subject: string, report: Report): string {
  const hop = report.verdict === 'fail' ? `. Hop: ${report.diagnosis?.hop ?? 'unknown'}` : '';
  const { runbook } = leadOf(report);
  const tail = runbook ? `${hop}. See ${runbook.replace('docs/runbook.md', 'runbook')}` : '';
  return `${ascii(subject, LONGEST_SMS - tail.length)}${tail}`;
}

function forMachines({ report, location }: Outcome): object {
  const { pipeline, date, window, verdict, runId, diagnosis, causes, errors } = report;
  const checks = checksOf(report).map(([name, { verdict, value, threshold }]) => [name, { verdict, value, threshold }]);
  return {
    pipeline,
    date,
    window,
    verdict,
    runId,
    location: location ?? null,
    checks: Object.fromEntries(checks),
    hop: diagnosis?.hop ?? null,
    causes: causes.map(({ id, basis, summary }) => ({ id, basis, summary })),
    ...leadOf(report),
    errors: errors.map(({ stage, source, message }) => ({ stage, source, message })),
  };
}

function render(notice: Notice, most: number, longest: number): Page {
  const { kind, incidentKey, source, outcomes, resolves, stillOpen } = notice;
  const { report } = outcomes[0] as Outcome;
  const severity = severityOf(report);
  const subject = ascii(subjectOf(notice, report), LONGEST_SUBJECT);
  const message = plainLines(noticeLines(notice, most))
    .map((line) => clipped(line, longest))
    .join('\n');
  const body = {
    version: JSON_VERSION,
    kind,
    severity,
    incidentKey,
    resolves,
    subject,
    text: message,
    source: source ?? null,
    reportCount: outcomes.length,
    reports: outcomes.slice(0, most).map(forMachines),
    stillOpen: stillOpen.slice(0, most),
  };
  const clip = (key: string, value: unknown): unknown =>
    typeof value === 'string' && ['summary', 'message', 'nextStep'].includes(key) ? clipped(value, longest) : value;
  const pipeline = pipelineAttribute(outcomes.map((outcome) => outcome.report.pipeline));
  const sms = smsOf(subject, report);
  return { subject, message, sms, json: JSON.stringify(body, clip), attributes: { severity, kind, pipeline } };
}

/** Lists fewer reports, in shorter words, until the page fits. */
export function renderNotice(notice: Notice): Page {
  for (let most = MOST_LISTED, longest = LONGEST_TEXT; ; most >>= 1, longest = Math.max(300, longest >> 1)) {
    const page = render(most > 1 ? notice : { ...notice, resolves: notice.resolves.slice(0, 200) }, most, longest);
    if (most <= 1 || bytesOf(page) <= MOST_BYTES) return page;
  }
}

export function renderTestPage(severity: Severity, pipelines: string[], sentAt: string): Page {
  const subject = 'Tieout TEST: this is only a test, and nothing is wrong';
  const message = `This is a TEST page, sent by "tieout test-page" at ${sentAt}.\nNothing is wrong, and there is nothing to do.`;
  const body = {
    version: JSON_VERSION,
    kind: 'test',
    severity,
    incidentKey: `tieout/test/${sentAt}`,
    resolves: [],
    subject,
    text: message,
    source: null,
    reportCount: 0,
    reports: [],
    stillOpen: [],
  };
  const attributes = { severity, kind: 'test', pipeline: pipelineAttribute(pipelines) } as const;
  return { subject, message, sms: subject, json: JSON.stringify(body), attributes };
}
