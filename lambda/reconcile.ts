import { diagnose } from './causes/diagnose.ts';
import { allowForDeletedOffsets } from './checks/deleted-offsets.ts';
import { checkDeviation } from './checks/deviation.ts';
import { checkDuplicates } from './checks/duplicates.ts';
import { checkIngestion } from './checks/ingestion.ts';
import { allowForRefill, allowForRepair } from './checks/repaired.ts';
import { checkTopicRepeats, withTopicRepeats } from './checks/topic-repeats.ts';
import { judgesRawRows, type Pipeline, unmetNeeds } from './core/config/pipeline.ts';
import {
  CHECK_NAMES,
  type Check,
  type CheckName,
  type Reconciled,
  type Report,
  STAGE_NAMES,
  worstVerdict,
} from './core/report.ts';
import { isoInstant, type Window } from './core/window.ts';
import { storedReportOf, storedWeekBefore } from './gather/days-beside.ts';
import type { GatherContext, Reading } from './gather/reading.ts';
import { type Gathered, gather } from './gather.ts';

async function judge(reading: Reading, { stages, compared }: Gathered): Promise<Pick<Report, 'checks' | 'skipped'>> {
  const { pipeline, errors, window } = reading;
  const judges: Record<CheckName, () => Check> = {
    deviation: () => checkDeviation(stages, errors, pipeline, compared),
    duplicates: () =>
      judgesRawRows(pipeline)
        ? withTopicRepeats(checkDuplicates(stages, errors, pipeline, compared), stages, pipeline)
        : checkTopicRepeats(stages, errors, pipeline),
    ingestion: () => checkIngestion(stages, errors, pipeline),
  };
  const unmet = unmetNeeds(pipeline);
  const checks: Report['checks'] = {};
  const skipped: Report['skipped'] = [];
  for (const check of CHECK_NAMES) {
    const reason = unmet[check];
    if (reason) skipped.push({ check, reason });
    else checks[check] = judges[check]();
  }
  if (checks.ingestion?.verdict === 'fail') {
    checks.ingestion = allowForRepair(checks.ingestion, checks, stages, await storedReportOf(reading, window));
  }
  if (checks.ingestion?.verdict === 'fail') {
    checks.ingestion = allowForRefill(checks.ingestion, checks, stages, await storedWeekBefore(reading));
    checks.ingestion = allowForDeletedOffsets(checks.ingestion, checks, stages);
  }
  return { checks, skipped };
}

export async function reconcile(
  pipeline: Pipeline,
  window: Window,
  stamp: Pick<Report, 'runId' | 'producedBy'>,
  context: GatherContext,
): Promise<Reconciled> {
  const startedAt = Date.now();
  const reading: Reading = { ...context, pipeline, window, errors: [] };
  const gathered = await gather(reading);
  const { stages, investigation } = gathered;
  const { differences, ...compared } = gathered.compared;
  const errors = reading.errors.sort((a, b) => STAGE_NAMES.indexOf(a.stage) - STAGE_NAMES.indexOf(b.stage));
  const { checks, skipped } = await judge(reading, gathered);

  const report: Report = {
    schemaVersion: 1,
    pipeline: pipeline.name,
    date: window.date,
    // A configured stage that no check needs is still an error when it cannot be read.
    verdict: worstVerdict([
      errors.length > 0 ? 'error' : 'pass',
      investigation.signals?.some(({ status }) => status === 'warn') ? 'warn' : 'pass',
      ...Object.values(checks).map(({ verdict }) => verdict),
    ]),
    ...stamp,
    generatedAt: isoInstant(Date.now()),
    window: { from: isoInstant(window.from), to: isoInstant(window.to), timezone: window.timezone },
    stages,
    checks,
    skipped,
    errors,
    notes: window.to > startedAt ? ['The window had not ended when it was read, so its figures may still change.'] : [],
    ...compared,
    ...diagnose({ pipeline, stages, errors, checks, ...compared, ...investigation }),
    ...investigation,
  };
  return { report, differences };
}
