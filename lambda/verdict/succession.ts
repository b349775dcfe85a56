// What a day's new report takes from the one before it. One rule: a finding holds until evidence overturns it.
import type { Need } from '../model/needs.ts';
import { emptyChecks, undecidedChecks } from '../model/outcome.ts';
import {
  type CarriedOver,
  CHECK_NAMES,
  type Check,
  type CheckName,
  checksOf,
  failedBy,
  type Report,
  type StageName,
} from '../model/report.ts';
import { overallVerdict } from './decide.ts';

const EXPIRED: Need[] = ['longer-retention', 'system-logs'];
const PASSING: Need[] = ['fresh-replica', 'replica-status', 'later-run'];

/** Undefined when the earlier report does not say, and its configuration file was another. */
export function isDefinedAlike(
  earlier: Report,
  present: Pick<Report, 'definitions' | 'producedBy'>,
  ...parts: string[]
): boolean | undefined {
  const { definitions, producedBy } = earlier;
  if (definitions) return parts.every((part) => definitions[part] === present.definitions?.[part]);
  return producedBy?.configHash === present.producedBy?.configHash || undefined;
}

/** Keys that had failed stay on record while the day fails by something else, and they cannot be compared. */
export function withFailedKeys(earlier: Report, report: Report): Report {
  const { checks, comparison, stages } = report;
  const isStale = (['business', comparison?.against ?? 'aggregate'] as const).some((side) => stages[side]?.stale);
  const areCompared = comparison !== undefined && comparison.unfinished === undefined && !isStale;
  if (areCompared || checks.deviation?.verdict !== 'fail' || !failedBy(earlier).includes('keys')) return report;
  const deviation = { ...checks.deviation, failedBy: [...new Set([...failedBy(report), 'keys' as const])] };
  return { ...report, checks: { ...checks, deviation } };
}

/** The checks that the earlier report decided, and whose evidence this one lacks. */
export function lapsedChecks(earlier: Report, report: Report): CheckName[] {
  const lacking = (one: Report): CheckName[] => [...undecidedChecks(one), ...emptyChecks(one)];
  return CHECK_NAMES.filter((name) => {
    const was = earlier.checks[name];
    if (was?.verdict !== 'fail') return was && lacking(report).includes(name) && !lacking(earlier).includes(name);
    const isEmptied = emptyChecks(report).includes(name) && !emptyChecks(earlier).includes(name);
    return undecidedChecks(report).includes(name) || isEmptied;
  });
}

/** Whether age alone keeps a check from being decided, and not an outage, a replica or a sign of a new fault. */
export function hasExpired(name: CheckName, earlier: Report, report: Report): boolean {
  const check = report.checks[name];
  const { settledBy = [] } = check ?? {};
  // The tables are what is being vouched for, so they are never taken on trust.
  if (!check || name === 'deviation' || check.verdict === 'fail') return false;
  if (settledBy.some((need) => PASSING.includes(need))) return false;
  if (emptyChecks(report).includes(name) && report.errors.length === 0) return report.stages.aggregate?.rows !== 0;
  if (check.verdict === 'error') return false;
  const isGone = settledBy.some((need) => EXPIRED.includes(need));
  if (name === 'ingestion') return isGone;
  const [was, is] = [earlier.stages.raw, report.stages.raw];
  const showsMore =
    Number(check.value ?? 0) > Math.max(Number(earlier.checks.duplicates?.value ?? 0), 0) ||
    (is?.repeatedRows ?? 0) > (was?.repeatedRows ?? 0) ||
    (is?.erased?.rows ?? 0) > (was?.erased?.rows ?? 0) + (was?.repeatedRows ?? 0);
  return (isGone || is?.erased?.meaning === 'unknown') && !showsMore;
}

const RESTS_ON: Record<CheckName, StageName[]> = {
  deviation: ['business', 'aggregate'],
  duplicates: ['business', 'kafka', 'raw'],
  ingestion: ['kafka', 'partLog'],
};

/**
 * The report with the earlier findings in place of those whose evidence has expired. Under other settings only a fail
 * is kept. `recalled` are the stages that already hold the earlier report's count.
 */
export function withCarriedOver(earlier: Report, report: Report, recalled: StageName[] = []): Report {
  const isAlike = (...parts: string[]): boolean => isDefinedAlike(earlier, report, ...parts) === true;
  const names = lapsedChecks(earlier, report).filter(
    (name) =>
      hasExpired(name, earlier, report) &&
      (earlier.checks[name]?.verdict === 'fail' || isAlike('thresholds', ...RESTS_ON[name])),
  );
  const logs: StageName[] = names.includes('ingestion')
    ? RESTS_ON.ingestion.filter((name) => report.stages[name]?.accuracy !== 'exact' || !report.stages[name]?.rows)
    : [];
  const warnings = (isAlike('partLog', 'raw', 'sink') ? (earlier.signals ?? []) : []).filter(
    ({ id, status }) => status === 'warn' && report.signals?.find((now) => now.id === id)?.status === 'notAvailable',
  );
  const entry = (kind: CarriedOver['kind'], name: string): CarriedOver =>
    earlier.carriedOver?.find((one) => one.kind === kind && one.name === name) ?? {
      kind,
      name,
      from: earlier.generatedAt,
    };
  const carriedOver = [
    ...names.map((name) => entry('check', name)),
    ...[...new Set([...recalled, ...logs])].map((name) => entry('stage', name)),
    ...warnings.map(({ id }) => entry('signal', id)),
  ];
  if (carriedOver.length === 0) return report;

  const carried: Report = {
    ...report,
    stages: { ...report.stages, ...Object.fromEntries(logs.map((name) => [name, earlier.stages[name]])) },
    checks: { ...report.checks, ...Object.fromEntries(names.map((name) => [name, earlier.checks[name] as Check])) },
    ...(report.signals && { signals: report.signals.map((now) => warnings.find(({ id }) => id === now.id) ?? now) }),
    carriedOver,
  };
  const verdict = overallVerdict(
    checksOf(carried).map(([, check]) => check.verdict),
    carried,
  );
  // A fail that is only carried over has only the earlier explanation.
  const explanation = verdict === 'fail' && report.verdict !== 'fail';
  return { ...carried, verdict, ...(explanation && { diagnosis: earlier.diagnosis, causes: earlier.causes }) };
}
