// The stored format, described in docs/reports.md. Fields may be added, but never removed or changed.
import type { Need } from './needs.ts';
import type { Bridge, Comparison, Differences } from './report/comparison.ts';
import type { Cause, Diagnosis } from './report/diagnosis.ts';
import type { Investigation } from './report/forensics.ts';
import type { PartLogFigures } from './report/inserts.ts';
import type { KafkaFigures } from './report/kafka.ts';
import type { Amount } from './report/stage.ts';
import type { TableFigures, TableTotals } from './report/table.ts';

export * from './report/comparison.ts';
export * from './report/diagnosis.ts';
export * from './report/forensics.ts';
export * from './report/inserts.ts';
export * from './report/kafka.ts';
export * from './report/stage.ts';
export * from './report/table.ts';

export type Verdict = 'pass' | 'warn' | 'error' | 'fail';

export const STAGE_NAMES = ['business', 'kafka', 'partLog', 'raw', 'aggregate'] as const;
export type StageName = (typeof STAGE_NAMES)[number];

export const CHECK_NAMES = ['deviation', 'duplicates', 'ingestion'] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

export interface Stages {
  business?: TableFigures;
  kafka?: KafkaFigures;
  partLog?: PartLogFigures;
  raw?: TableFigures;
  aggregate?: TableFigures;
}

export interface StageError {
  stage: StageName;
  source: string;
  message: string;
  /** The source is down or refuses the login, so the fault is not this pipeline's own. */
  unreachable?: boolean;
  /** The run's time was up first. */
  outOfTime?: boolean;
}

/** How far under and over zero a check's value may lie; `below` is null where no shortfall fails. */
export interface Limits {
  below: string | null;
  above: string;
}

export interface Check {
  verdict: Verdict;
  value: string | null;
  /** The limit on the side where the value lies. */
  threshold: string;
  limits: Limits;
  /** On a `warn`: the evidence is missing, expired or too coarse to settle the check. */
  undecided?: boolean;
  /** With `undecided`: the evidence that would. */
  settledBy?: Need[];
  /** On a `warn` of ingestion: it would fail, but the table has since been put right. */
  repaired?: boolean;
  summary: string;
}

export interface Report extends Investigation {
  schemaVersion: 1;
  pipeline: string;
  date: string | null;
  verdict: Verdict;
  runId: string;
  generatedAt: string;
  /** Tieout's version, and the SHA-256 of the configuration file. Reports from before 0.2 lack it. */
  producedBy?: { version: string; configHash: string };
  window: { from: string; to: string; timezone: string };
  stages: Stages;
  checks: Partial<Record<CheckName, Check>>;
  skipped: { check: CheckName; reason: string }[];
  errors: StageError[];
  notes: string[];
  /** Empty when keys are not compared. */
  bridge: Bridge[];
  comparison?: Comparison;
  /** Present when rows or money were lost or gained. */
  diagnosis?: Diagnosis;
  /** The one to act on comes first. */
  causes: Cause[];
}

export interface Reconciled {
  report: Report;
  differences: Differences;
}

const BEST_TO_WORST: Verdict[] = ['pass', 'warn', 'error', 'fail'];

export function severity(verdict: Verdict): number {
  return BEST_TO_WORST.indexOf(verdict);
}

export function worstVerdict(verdicts: Verdict[]): Verdict {
  return verdicts.reduce((worst, verdict) => (severity(verdict) > severity(worst) ? verdict : worst), 'pass');
}

export function needsPage(verdict: Verdict): boolean {
  return verdict === 'fail' || verdict === 'error';
}

export function checksOf(report: Report): [CheckName, Check][] {
  return CHECK_NAMES.flatMap((name) => (report.checks[name] ? [[name, report.checks[name]]] : []));
}

export function amountIn(amounts: Amount[] | undefined, currency: string | null): string {
  return amounts?.find((entry) => entry.currency === currency)?.amount ?? '0';
}

export function currenciesOf(stages: (TableTotals | undefined)[]): (string | null)[] {
  return [...new Set(stages.flatMap((stage) => stage?.amounts.map(({ currency }) => currency) ?? []))].sort();
}
