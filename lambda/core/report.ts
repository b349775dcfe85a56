// The stored format, described in docs/reports.md. Fields may be added, but never removed or changed.

export type Verdict = 'pass' | 'warn' | 'error' | 'fail';
export type Accuracy = 'exact' | 'estimate' | 'atLeast' | 'atMost';

export const STAGE_NAMES = ['business', 'kafka', 'partLog', 'raw', 'aggregate'] as const;
export type StageName = (typeof STAGE_NAMES)[number];

export const CHECK_NAMES = ['deviation', 'duplicates', 'ingestion'] as const;
export type CheckName = (typeof CHECK_NAMES)[number];

export interface Amount {
  currency: string | null;
  amount: string;
}

interface Stage {
  rows: number;
  accuracy: Accuracy;
  /** What limits or qualifies the figures. */
  notes: string[];
}

export interface TableEvidence extends Stage {
  /** Empty when the stage has no `amount`. */
  amounts: Amount[];
  nullAmounts: number;
  grossAmounts?: Amount[];
  repeatedRows?: number;
  repeatedAmounts?: Amount[];
  nullKeys?: number;
  /** Keys whose newest version is held by rows that differ only in columns that Tieout does not total. */
  conflictingKeys?: number;
  /** Reasons why these figures cannot support a pass. */
  doubts: string[];
  /** Set when the table's engine may collapse rows as it merges. */
  collapsesRows?: boolean;
  /** Set when there are many of these rows for each business row. */
  finerGrain?: boolean;
  statements: string[];
}

export interface PartitionOffsets {
  topic: string;
  partition: number;
  /** The earliest offset that the broker still held. */
  low: string;
  start: string;
  end: string;
}

export interface KafkaEvidence extends Stage {
  messages: number;
  offsets: PartitionOffsets[];
}

export interface PartLogEvidence extends Stage {
  /** Rows of retries that ClickHouse dropped; they are not in `rows`. */
  droppedRetryRows: number;
  statements: string[];
}

export interface Stages {
  business?: TableEvidence;
  kafka?: KafkaEvidence;
  partLog?: PartLogEvidence;
  raw?: TableEvidence;
  aggregate?: TableEvidence;
}

export interface StageError {
  stage: StageName;
  source: string;
  message: string;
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
  summary: string;
}

export interface Report {
  schemaVersion: 1;
  pipeline: string;
  date: string | null;
  verdict: Verdict;
  runId: string;
  generatedAt: string;
  window: { from: string; to: string; timezone: string };
  stages: Stages;
  checks: Partial<Record<CheckName, Check>>;
  skipped: { check: CheckName; reason: string }[];
  errors: StageError[];
  notes: string[];
  bridge: never[];
  causes: never[];
}

export interface Page {
  subject: string;
  message: string;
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

export function currenciesOf(stages: (TableEvidence | undefined)[]): (string | null)[] {
  return [...new Set(stages.flatMap((stage) => stage?.amounts.map(({ currency }) => currency) ?? []))].sort();
}

export function describeStageError({ stage, source, message }: StageError): string {
  return `The ${stage} stage could not be read from ${source}: ${message}${message.endsWith('.') ? '' : '.'}`;
}
