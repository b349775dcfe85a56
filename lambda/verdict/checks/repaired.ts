// part_log shows a replay, a loss or a refill for ever, so these would fail even though the table is right.
import { exceeds } from '../../model/decimal.ts';
import { counted } from '../../model/figures.ts';
import type { Check, Report, Stages } from '../../model/report.ts';
import { sentences } from './finding.ts';

const REPAIRED = 'The log of inserts cannot change, but the table has since been repaired.';

export const agreesNow = ({ duplicates, deviation }: Report['checks']): boolean =>
  duplicates?.verdict === 'pass' && (deviation?.verdict ?? 'pass') === 'pass';

/**
 * A day is repaired once the rows that differed in the earlier report no longer do, unless merges alone could have
 * hidden them. Only the books can show that a loss was made up.
 */
export function allowForRepair(
  ingestion: Check,
  checks: Report['checks'],
  stages: Stages,
  earlier: Report | undefined,
): Check {
  const differed = (['deviation', 'duplicates'] as const).some((name) => {
    const check = earlier?.checks[name];
    return check && check.verdict !== 'error' && Number(check.value ?? 1) !== 0;
  });
  const { ingestion: then, deviation } = earlier?.checks ?? {};
  // A producer that sends a lost day again leaves Kafka with rows that the day's inserts lack.
  const failedThen = then?.repaired || (differed && [then?.verdict, deviation?.verdict].includes('fail'));
  const isShown = Number(ingestion.value ?? 1) > 0 ? !stages.raw?.erased?.rows : checks.deviation !== undefined;
  if (ingestion.verdict !== 'fail' || !failedThen || !agreesNow(checks) || !isShown || stages.kafka?.lag)
    return ingestion;
  return { ...ingestion, verdict: 'warn', repaired: true, summary: sentences(ingestion.summary, REPAIRED) };
}

function rowsLost({ checks, stages: { kafka, partLog }, bridge }: Report): number {
  const failed = checks.ingestion?.verdict === 'fail' || checks.ingestion?.repaired;
  const missingKeys = bridge.reduce((sum, { missing }) => sum + missing.rows, 0);
  return Math.max(failed && kafka && partLog ? kafka.rows - partLog.rows : 0, missingKeys);
}

/** Of reports, newest first: the rows lost, less those that a later day has already had excused. */
function rowsOwed(days: Report[]): number {
  return days.reduceRight((owed, report) => {
    const { kafka, partLog } = report.stages;
    const excused = report.checks.ingestion?.repaired && kafka && partLog ? partLog.rows - kafka.rows : 0;
    return Math.max(owed - Math.max(excused, 0), 0) + rowsLost(report);
  }, 0);
}

/** Rows that someone inserts to make up an earlier day's loss are logged on a day whose own rows are right. */
export function allowForRefill(
  ingestion: Check,
  checks: Report['checks'],
  { kafka, partLog, raw }: Stages,
  daysBefore: Report[],
): Check {
  if (ingestion.verdict !== 'fail' || !kafka || !partLog || !checks.deviation || !agreesNow(checks)) return ingestion;
  const surplus = partLog.rows - kafka.rows;
  const lost = rowsOwed(daysBefore);
  if (surplus <= 0 || lost === 0 || exceeds(surplus - lost, kafka.rows, ingestion.limits.above)) return ingestion;
  const refill = `This day agrees with the books, and the surplus fits a refill of the ${counted(lost, 'row')} lost in the week before.`;
  const doubt =
    (raw?.erased?.rows ?? 0) >= surplus && 'If nobody refilled them, it is a replay that merges have hidden.';
  return { ...ingestion, verdict: 'warn', repaired: true, summary: sentences(ingestion.summary, refill, doubt) };
}
