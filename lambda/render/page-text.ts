// A notice as email shows it.

import { counted } from '../model/figures.ts';
import { reportFolder } from '../model/layout.ts';
import { blockersOf, decidesNothing, likelyCause, type Outcome } from '../model/outcome.ts';
import type { Notice, OpenDay } from '../model/page.ts';
import { checksOf, needsPage, type Report, verdictRank } from '../model/report.ts';
import { spanOf } from '../model/window.ts';
import { againstLimit, describeStageError, describeValue, periodOf, remarks, stageLines } from './wording.ts';

// What a page leads with: where, why, and what to do.

interface Lead {
  nextStep: string | null;
  runbook: string | null;
}

function stepForError(report: Report): string {
  const blockers = blockersOf(report);
  if (blockers?.length === 0) return "Look in the run's log for why it did not finish, then run the day again.";
  if (blockers) return `Check that ${blockers.join(' and ')} is up, answers in time and accepts the login.`;
  if (report.errors[0]?.hasTotals) return 'Mend the setting that the error names, then run the day again.';
  if (report.errors.length > 0)
    return 'Run tieout doctor, which tries each table and right, and prints what is missing.';
  return 'Check whether the feed stopped or a filter is wrong. If an empty day is normal here, set allowEmpty.';
}

export function leadOf(report: Report): Lead {
  if (!needsPage(report.verdict)) return { nextStep: null, runbook: null };
  if (report.verdict === 'error') return { nextStep: stepForError(report), runbook: 'docs/runbook.md#error' };
  const cause = likelyCause(report);
  return {
    nextStep:
      cause?.nextSteps[0] ?? 'Open the report, and find the first stage whose figures depart from the one before.',
    runbook: `docs/runbook.md#${cause?.id ?? 'no-cause-named'}`,
  };
}

/** A few words on why the day pages. */
export function headlineOf(report: Report): string {
  if (decidesNothing(report)) return 'can no longer be checked';
  if (!needsPage(report.verdict)) return report.verdict === 'pass' ? 'reconciles' : 'recovered, with a warning';
  const failed = checksOf(report).filter(([, { verdict }]) => verdict === 'fail');
  const figures = failed.map(([name, check]) =>
    check.value === null && !check.decidedBy ? name : `${name} ${describeValue(check)}`,
  );
  if (figures.length > 0) return figures.join(', ');
  if (report.verdict === 'fail') return 'does not reconcile';
  return report.errors.length > 0 || blockersOf(report) ? 'could not be checked' : 'no rows';
}

const STATES = {
  fail: 'does not reconcile',
  error: 'could not be reconciled',
  warn: 'has recovered',
  pass: 'has recovered',
};

export function describeOpenDay({ pipeline, date, verdict, ageDays }: OpenDay): string {
  return `${pipeline} ${date} ${verdict === 'fail' ? 'still fails' : 'is still in error'}, ${counted(ageDays, 'day')} old`;
}

/** Such as "2 fail, 1 error, 4 recovered". */
export function countByState(outcomes: Outcome[]): string {
  const words = outcomes.map(({ report }) => {
    if (decidesNothing(report)) return 'unchecked';
    return needsPage(report.verdict) ? report.verdict : 'recovered';
  });
  return [...new Set(words)].map((word) => `${words.filter((other) => other === word).length} ${word}`).join(', ');
}

export const periodsOf = (outcomes: Outcome[]): string => spanOf(outcomes.map(({ report }) => periodOf(report)));

function shellWord(text: string): string {
  return /^[\w.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A repair is recognised only against the day's earlier report, so the command names the store that holds it. */
function runAgain({ report, location = '' }: Outcome): string {
  const { pipeline, date, window } = report;
  const root = location.slice(0, Math.max(0, location.lastIndexOf(`/${reportFolder(report)}/`)));
  const store = root.startsWith('s3://') ? `TIEOUT_REPORTS=${shellWord(root)} ` : '';
  const period = date ? `--date ${date}` : `--from ${window.from} --to ${window.to}`;
  return `Run again: ${store}tieout run --pipeline ${shellWord(pipeline)} ${period} --no-page`;
}

function whereabouts({ location, failures }: Outcome): string[] {
  return location ? [`Report: ${location}`] : failures;
}

function leadLines(report: Report): string[] {
  const { nextStep, runbook } = leadOf(report);
  if (!nextStep) return [];
  const cause = likelyCause(report);
  const others = report.causes.filter((other) => other !== cause);
  const why =
    report.verdict === 'error'
      ? report.errors.slice(0, 1).map((error) => `Why: ${describeStageError(error)}`)
      : [
          `Hop: ${report.diagnosis?.summary ?? 'Not known.'}`,
          `Likely cause: ${cause ? `${cause.id} (${cause.basis}). ${cause.summary}` : 'None is named; the evidence fits no known cause.'}`,
        ];
  const also = report.verdict === 'error' ? report.causes : others;
  return [
    ...why,
    `Next step: ${nextStep}`,
    `Runbook: ${runbook}`,
    ...also.map(({ id, summary }) => `Also found: ${id}. ${summary}`),
    '',
  ];
}

function oneDay(outcome: Outcome): string[] {
  const { report } = outcome;
  const worstFirst = checksOf(report).toSorted(([, a], [, b]) => verdictRank(b.verdict) - verdictRank(a.verdict));
  return [
    `${report.pipeline} ${decidesNothing(report) ? 'can no longer be checked' : STATES[report.verdict]} for ${periodOf(report)} (${report.window.timezone}).`,
    '',
    ...leadLines(report),
    ...worstFirst.flatMap(([name, check]) => [
      `${check.verdict.toUpperCase()} ${name}: ${againstLimit(check)}`,
      `  ${check.summary}`,
    ]),
    ...remarks(report),
    ...(report.coverage ? [report.coverage] : []),
    '',
    ...stageLines(report),
    '',
    ...whereabouts(outcome),
    ...(needsPage(report.verdict) ? [runAgain(outcome)] : []),
  ];
}

function listed(outcome: Outcome): string[] {
  const { report } = outcome;
  const { verdict, causes } = report;
  const cause = verdict === 'fail' ? `; ${leadOf(report).runbook?.replace(/.*#/, 'see #')}` : '';
  const hop = causes.length > 0 && report.diagnosis ? `; hop: ${report.diagnosis.hop}` : '';
  return [
    `${verdict.toUpperCase()} ${report.pipeline} ${periodOf(report)}: ${headlineOf(report)}${hop}${cause}`,
    ...whereabouts(outcome).map((line) => `  ${line}`),
  ];
}

function manyDays({ kind, source, outcomes }: Notice, most: number): string[] {
  const { report } = outcomes[0] as Outcome;
  const reports = `${counted(outcomes.length, 'report')} for ${periodsOf(outcomes)} (${report.window.timezone})`;
  const opening = {
    outage: `${source === undefined ? 'The run did not finish' : `${source} could not be read`}, which leaves ${reports} in error.`,
    recovery: outcomes.some((outcome) => decidesNothing(outcome.report))
      ? `${reports} are closed: ${countByState(outcomes)}.`
      : `${reports} have recovered.`,
    summary: `${reports}: ${countByState(outcomes)}. The worst is ${report.pipeline} ${periodOf(report)}.`,
  }[kind === 'page' ? 'summary' : kind];
  const errors = kind === 'outage' ? report.errors.filter((error) => error.source === source) : report.errors;
  return [
    opening,
    '',
    ...leadLines({ ...report, errors }),
    ...outcomes.slice(0, most).flatMap(listed),
    ...(outcomes.length > most ? [`… and ${outcomes.length - most} more; index.html lists them all.`] : []),
  ];
}

/** At most `most` reports, and as many open days, are listed. */
export function noticeLines(notice: Notice, most: number): string[] {
  const { outcomes, stillOpen } = notice;
  return [
    ...(outcomes.length === 1 ? oneDay(outcomes[0] as Outcome) : manyDays(notice, most)),
    ...(stillOpen.length > 0 ? ['', 'Still open:'] : []),
    ...stillOpen.slice(0, most).map((day) => `  ${describeOpenDay(day)}`),
    ...(stillOpen.length > most ? [`  … and ${stillOpen.length - most} more`] : []),
  ];
}
