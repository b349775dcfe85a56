// Puts the findings into words, in the stored format.
import { comparability } from '../model/comparable.ts';
import type { Evidence } from '../model/evidence.ts';
import { type CheckFinding, type Findings, verdictOf } from '../model/findings.ts';
import { unmetNeeds } from '../model/pipeline.ts';
import { CHECK_NAMES, type Check, type CheckName, type Diagnosis, type Report } from '../model/report.ts';
import { isZero } from '../model/totals.ts';
import type { Window } from '../model/window.ts';
import { sentences } from './phrases.ts';
import { type WordedCause, writeCause } from './report/causes.ts';
import type { Day } from './report/day.ts';
import { ingestionCounts, sinkRemarks } from './report/ingestion.ts';
import { agreement } from './report/keys.ts';
import { howToSettle } from './report/needs.ts';
import { say } from './report/reasons.ts';
import { writeRepair } from './report/repair.ts';
import { writeSignal } from './report/signals.ts';
import { writeStages } from './report/stages.ts';

interface Run {
  window: Window;
  /** Whether the window had not ended when it was read. */
  isLive: boolean;
  stamp: Pick<Report, 'runId' | 'producedBy' | 'generatedAt'>;
}

const PLACES: Record<Diagnosis['hop'], string> = {
  producer: 'The fault lies between the business database and Kafka.',
  sink: 'The fault lies between Kafka and ClickHouse, in the sink.',
  table: 'The fault lies inside ClickHouse: the rows were inserted, but the table does not hold them as sent.',
  aggregate: 'The fault lies between the raw rows and the aggregate.',
  unknown: 'The hop at fault is unknown.',
};

/** What a check that has compared its stages says, around the words for its reasons. */
const SUMMARIES: Record<
  CheckName,
  (reasons: string[], finding: CheckFinding, day: Day) => (string | false | undefined)[]
> = {
  deviation(reasons, _, day) {
    const notes = [day.stages.business, day.stages.aggregate].flatMap((stage) => say(stage?.notes ?? [], day));
    const differs = day.flow.deviations.some(({ total }) => !isZero(total.net));
    return [...reasons, agreement(day), comparability(day.pipeline).whyNot, ...(differs ? new Set(notes) : [])];
  },
  duplicates: (reasons) => reasons,
  ingestion: (reasons, finding, day) => [ingestionCounts(finding, day), ...reasons, ...sinkRemarks(finding, day)],
};

function writeCheck(name: CheckName, finding: CheckFinding, day: Day): Check {
  const { ruling, value, limits, reasons, needs, repaired } = finding;
  const hasCompared = !reasons.every(({ code }) => code === 'unreadable' || code === 'empty');
  const said = hasCompared ? SUMMARIES[name](say(reasons, day), finding, day) : say(reasons, day);
  const undecided = ruling === 'undecided';
  return {
    verdict: verdictOf(ruling),
    value,
    threshold: (value?.startsWith('-') ? limits.below : null) ?? limits.above,
    limits,
    summary: sentences(...new Set(said), undecided && howToSettle(needs)),
    ...(undecided && { undecided, settledBy: needs }),
    ...(repaired && { repaired }),
  };
}

export function writeReport(
  evidence: Evidence,
  findings: Findings<WordedCause>,
  { window, isLive, stamp }: Run,
): Report {
  const day: Day = { ...evidence, ...findings };
  const { pipeline, errors, bridge, comparison, summing, forensics, deduplication, uninvestigated = [] } = evidence;
  const { verdict, checks, diagnosis, signals, flow } = findings;
  const unmet = unmetNeeds(pipeline);
  return {
    schemaVersion: 1,
    pipeline: pipeline.name,
    date: window.date,
    verdict,
    ...stamp,
    window: { ...evidence.window, timezone: window.timezone },
    stages: writeStages(day),
    checks: Object.fromEntries(
      CHECK_NAMES.flatMap((name) => (checks[name] ? [[name, writeCheck(name, checks[name], day)]] : [])),
    ),
    skipped: CHECK_NAMES.flatMap((check) => (unmet[check] ? [{ check, reason: unmet[check] }] : [])),
    errors,
    notes: isLive ? ['The window had not ended when it was read, so its figures may still change.'] : [],
    bridge,
    ...(comparison && { comparison }),
    ...(diagnosis && {
      diagnosis: {
        hop: diagnosis.hop,
        summary: sentences(
          ...say(comparison?.noCommonKey ? [{ code: 'no-common-key' }] : [], day),
          PLACES[diagnosis.hop],
          ...say(diagnosis.reasons, day),
        ),
      },
    }),
    causes: findings.causes.map((cause) => writeCause(cause, day)),
    ...(forensics && { forensics: { ...forensics, rounds: flow.redelivery?.allRounds ?? [] } }),
    ...(deduplication && { deduplication: { ...deduplication, seconds: flow.redelivery?.memory?.seconds ?? null } }),
    ...writeRepair(day),
    ...(summing && { summing }),
    ...(signals && { signals: signals.map((signal) => writeSignal(signal, pipeline.sink)) }),
    ...(uninvestigated.length > 0 && { notInvestigated: say(uninvestigated, day).sort() }),
  };
}
