// Evidence in, findings out: measure the day, judge it by each check, and diagnose it.
import type { Evidence } from '../model/evidence.ts';
import { type Findings, verdictOf } from '../model/findings.ts';
import { runnableChecks } from '../model/pipeline.ts';
import { type CheckName, hasGoneShards, type Verdict, worstVerdict } from '../model/report.ts';
import { factsOf } from './causes/facts.ts';
import type { CheckRule } from './checks/check.ts';
import { deviation } from './checks/deviation.ts';
import { duplicates } from './checks/duplicates.ts';
import { ingestion } from './checks/ingestion.ts';
import { type CauseId, diagnose } from './diagnose.ts';
import { withoutStaleFigures } from './measure/stale.ts';
import { measure } from './measure.ts';
import { safeRepair } from './repair.ts';
import { weighSignals } from './signals.ts';

const CHECKS: Record<CheckName, CheckRule> = { deviation, duplicates, ingestion };

interface BesideChecks {
  errors: unknown[];
  signals?: { status: string }[];
  stages: Parameters<typeof hasGoneShards>[0];
}

export function overallVerdict(ofChecks: Verdict[], { errors, signals, stages }: BesideChecks): Verdict {
  return worstVerdict([
    // A configured stage that no check needs is still an error when it cannot be read.
    errors.length > 0 ? 'error' : 'pass',
    hasGoneShards(stages) ? 'warn' : 'pass',
    signals?.some(({ status }) => status === 'warn') ? 'warn' : 'pass',
    ...ofChecks,
  ]);
}

export function decide(evidence: Evidence): Findings<CauseId> {
  const { pipeline, errors } = evidence;
  const flow = measure(evidence);
  const checks: Findings['checks'] = {};
  for (const name of runnableChecks(pipeline))
    checks[name] = { ...CHECKS[name].rule(evidence, flow, checks), limits: CHECKS[name].limits(pipeline) };

  const signals = weighSignals(evidence);
  const verdicts = Object.values(checks).map(({ ruling }) => verdictOf(ruling));
  const verdict = overallVerdict(verdicts, { errors, signals, stages: evidence.stages });
  const sound = withoutStaleFigures(evidence);
  const facts = factsOf(sound, sound === evidence ? flow : measure(sound), checks, signals);
  const sinkIsFaithful = facts.gainedBySink !== undefined && !facts.isTelling(facts.gainedBySink);
  return {
    verdict,
    flow,
    checks,
    signals,
    timedOut: facts.timedOut,
    sinkIsFaithful,
    ...diagnose(facts),
    // A script's counts must be every replica's.
    repair: sound === evidence && !evidence.stages.raw?.passedOver ? safeRepair(evidence) : undefined,
  };
}
