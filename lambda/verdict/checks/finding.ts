import {
  type Check,
  describeStageError,
  type Limits,
  type StageError,
  type StageName,
  type Verdict,
} from '../../model/report.ts';

export function finding(verdict: Verdict, value: string | null, limits: Limits, summary: string): Check {
  const threshold = (value?.startsWith('-') ? limits.below : null) ?? limits.above;
  return { verdict, value, threshold, limits, summary };
}

export function unreadable(needed: StageName[], errors: StageError[], limits: Limits): Check {
  const reasons = errors.filter(({ stage }) => needed.includes(stage)).map(describeStageError);
  return finding('error', null, limits, sentences(...reasons));
}

/** Two empty sides agree, but more often because the feed stopped or the filter is wrong than because nothing happened. */
export function empty(where: string, allowEmpty: boolean, limits: Limits): Check {
  return allowEmpty
    ? finding('pass', null, limits, `There are no rows in ${where}, which this pipeline allows.`)
    : finding('error', null, limits, `There are no rows in ${where}. If an empty day is normal here, set allowEmpty.`);
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}
