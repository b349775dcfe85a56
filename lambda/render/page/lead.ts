// What a page leads with: where, why, and what to do.
import { blockersOf, decidesNothing, likelyCause } from '../../model/outcome.ts';
import { checksOf, needsPage, type Report } from '../../model/report.ts';
import { describeValue } from '../phrases.ts';

export interface Lead {
  nextStep: string | null;
  runbook: string | null;
}

function stepForError(report: Report): string {
  const blockers = blockersOf(report);
  if (blockers?.length === 0) return "Look in the run's log for why it did not finish, then run the day again.";
  if (blockers) return `Check that ${blockers.join(' and ')} is up, answers in time and accepts the login.`;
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
  const figures = failed.map(([name, check]) => (check.value === null ? name : `${name} ${describeValue(check)}`));
  if (figures.length > 0) return figures.join(', ');
  if (report.verdict === 'fail') return 'does not reconcile';
  return report.errors.length > 0 || blockersOf(report) ? 'could not be checked' : 'no rows';
}
