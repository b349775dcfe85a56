import { storedReportOf, storedWeekBefore } from '../gather/days-beside.ts';
import { gather } from '../gather/gather.ts';
import type { GatherContext, Reading } from '../gather/reading.ts';
import type { Evidence } from '../model/evidence.ts';
import { judgesRawRows, type Pipeline, unmetNeeds } from '../model/pipeline.ts';
import {
  CHECK_NAMES,
  type Check,
  type CheckName,
  type Reconciled,
  type Report,
  STAGE_NAMES,
  worstVerdict,
} from '../model/report.ts';
import { isoInstant, type Window } from '../model/window.ts';
import { diagnose } from '../verdict/causes/diagnose.ts';
import { allowForDeletedOffsets } from '../verdict/checks/deleted-offsets.ts';
import { checkDeviation } from '../verdict/checks/deviation.ts';
import { checkDuplicates } from '../verdict/checks/duplicates.ts';
import { checkIngestion } from '../verdict/checks/ingestion.ts';
import { allowForRefill, allowForRepair } from '../verdict/checks/repaired.ts';
import { checkTopicRepeats, withTopicRepeats } from '../verdict/checks/topic-repeats.ts';

function judge(evidence: Evidence): Pick<Report, 'checks' | 'skipped'> {
  const { pipeline, stages, errors, earlier } = evidence;
  const judges: Record<CheckName, () => Check> = {
    deviation: () => checkDeviation(stages, errors, pipeline, evidence),
    duplicates: () =>
      judgesRawRows(pipeline)
        ? withTopicRepeats(checkDuplicates(stages, errors, pipeline, evidence), stages, pipeline)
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
  if (checks.ingestion && earlier) {
    checks.ingestion = allowForRepair(checks.ingestion, checks, stages, earlier.own);
    checks.ingestion = allowForRefill(checks.ingestion, checks, stages, earlier.week);
    checks.ingestion = allowForDeletedOffsets(checks.ingestion, checks, stages);
  }
  return { checks, skipped };
}

export function decide(evidence: Evidence): Pick<Report, 'verdict' | 'checks' | 'skipped' | 'diagnosis' | 'causes'> {
  const { errors, investigation } = evidence;
  const { checks, skipped } = judge(evidence);
  return {
    // A configured stage that no check needs is still an error when it cannot be read.
    verdict: worstVerdict([
      errors.length > 0 ? 'error' : 'pass',
      investigation.signals?.some(({ status }) => status === 'warn') ? 'warn' : 'pass',
      ...Object.values(checks).map(({ verdict }) => verdict),
    ]),
    checks,
    skipped,
    ...diagnose({ ...evidence, checks, ...investigation }),
  };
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
  const { differences, matching: _matching, ...compared } = gathered.compared;
  const errors = reading.errors.sort((a, b) => STAGE_NAMES.indexOf(a.stage) - STAGE_NAMES.indexOf(b.stage));
  const evidence: Evidence = { pipeline, stages, errors, ...compared, investigation };
  if (decide(evidence).checks.ingestion?.verdict === 'fail')
    evidence.earlier = { own: await storedReportOf(reading, window), week: await storedWeekBefore(reading) };
  context.onEvidence?.(evidence);
  const { verdict, checks, skipped, ...diagnosed } = decide(evidence);

  const report: Report = {
    schemaVersion: 1,
    pipeline: pipeline.name,
    date: window.date,
    verdict,
    ...stamp,
    generatedAt: isoInstant(Date.now()),
    window: { from: isoInstant(window.from), to: isoInstant(window.to), timezone: window.timezone },
    stages,
    checks,
    skipped,
    errors,
    notes: window.to > startedAt ? ['The window had not ended when it was read, so its figures may still change.'] : [],
    ...compared,
    ...diagnosed,
    ...investigation,
  };
  return { report, differences };
}
