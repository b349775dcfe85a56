import { checkDeviation } from './checks/deviation.ts';
import { checkDuplicates } from './checks/duplicates.ts';
import { checkIngestion } from './checks/ingestion.ts';
import { inertSettings, type Pipeline, unmetNeeds } from './core/config/pipeline.ts';
import { CHECK_NAMES, type Report, worstVerdict } from './core/report.ts';
import { isoInstant, type Window } from './core/window.ts';
import { type GatherContext, gather } from './gather.ts';

const CHECKS = { deviation: checkDeviation, duplicates: checkDuplicates, ingestion: checkIngestion };

export async function reconcile(
  pipeline: Pipeline,
  window: Window,
  runId: string,
  context: GatherContext,
): Promise<Report> {
  const startedAt = Date.now();
  const { stages, errors } = await gather(pipeline, window, context);

  const unmet = unmetNeeds(pipeline);
  const checks: Report['checks'] = {};
  const skipped: Report['skipped'] = [];
  for (const check of CHECK_NAMES) {
    const reason = unmet[check];
    if (reason) skipped.push({ check, reason });
    else checks[check] = CHECKS[check](stages, errors, pipeline);
  }

  const inert = inertSettings(pipeline);
  return {
    schemaVersion: 1,
    pipeline: pipeline.name,
    date: window.date,
    // A configured stage that no check needs is still an error when it cannot be read.
    verdict: worstVerdict([
      errors.length > 0 ? 'error' : 'pass',
      ...Object.values(checks).map(({ verdict }) => verdict),
    ]),
    runId,
    generatedAt: isoInstant(Date.now()),
    window: { from: isoInstant(window.from), to: isoInstant(window.to), timezone: window.timezone },
    stages,
    checks,
    skipped,
    errors,
    notes: [
      ...(window.to > startedAt ? ['The window had not ended when it was read, so its figures may still change.'] : []),
      ...(inert.length > 0 ? [`These settings have no effect in this version: ${inert.join(', ')}.`] : []),
    ],
    bridge: [],
    causes: [],
  };
}
