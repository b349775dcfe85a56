import { counted } from '../../model/figures.ts';
import { CAUSE_IDS, type Cause, type CauseId, type Diagnosis, type Report } from '../../model/report.ts';
import { aggregateDefinition } from './aggregate-definition.ts';
import { dedupWindowTooShort } from './dedup-window-too-short.ts';
import type { Facts } from './facts.ts';
import { type Flow, flowOf, looksShifted, roughlyEqual } from './flow.ts';
import { insertLatencyNearTimeout } from './insert-latency-near-timeout.ts';
import { mergeBackpressure } from './merge-backpressure.ts';
import { producerLoss } from './producer-loss.ts';
import { signalOf, timedOut } from './signals.ts';
import { sinkLag } from './sink-lag.ts';
import { sinkLoss } from './sink-loss.ts';
import { sinkReadsAborted } from './sink-reads-aborted.ts';
import { sinkRedelivery } from './sink-redelivery.ts';
import { isMinor } from './size.ts';
import { summingAmplification } from './summing-amplification.ts';
import { upstreamReplay } from './upstream-replay.ts';

type Hop = Diagnosis['hop'];

const CAUSES = [
  producerLoss,
  upstreamReplay,
  sinkLag,
  sinkLoss,
  sinkReadsAborted,
  sinkRedelivery,
  dedupWindowTooShort,
  summingAmplification,
  aggregateDefinition,
  insertLatencyNearTimeout,
  mergeBackpressure,
];

const WARNINGS: CauseId[] = ['insert-latency-near-timeout', 'merge-backpressure'];
const OF_REPEATS: CauseId[] = [
  'upstream-replay',
  'sink-reads-aborted',
  'sink-redelivery',
  'dedup-window-too-short',
  'summing-amplification',
];

// The other causes make a fault worse, or foretell one.
const HOP_OF: Partial<Record<CauseId, Hop>> = {
  'producer-loss': 'producer',
  'upstream-replay': 'producer',
  'sink-lag': 'sink',
  'sink-loss': 'sink',
  'sink-reads-aborted': 'sink',
  'sink-redelivery': 'sink',
  'aggregate-definition': 'aggregate',
};

const PLACES: Record<Hop, string> = {
  producer: 'The fault lies between the business database and Kafka.',
  sink: 'The fault lies between Kafka and ClickHouse, in the sink.',
  table: 'The fault lies inside ClickHouse: the rows were inserted, but the table does not hold them as sent.',
  aggregate: 'The fault lies between the raw rows and the aggregate.',
  unknown: 'The hop at fault is unknown.',
};

const SHIFTED =
  "About as many keys are extra as are missing, and Kafka is not short of the books: check each stage's timezone and time column before sending any row again.";

function somethingDiffers({ checks, bridge }: Facts, { gainedBySink, isTelling }: Flow): boolean {
  const keysDiffer = bridge.some(
    (lines) => lines.missing.rows + lines.extra.rows + lines.duplicated.rows + lines.changed.rows > 0,
  );
  const onlyTiming =
    bridge.length > 0 && !keysDiffer && bridge.every(({ unexplained }) => Number(unexplained.amount) === 0);
  const totalsDiffer = [checks.deviation, checks.duplicates].some(
    (check) => check?.verdict === 'warn' && Number(check.value) !== 0,
  );
  const fails = Object.values(checks).some(({ verdict }) => verdict === 'fail');
  return (
    fails ||
    keysDiffer ||
    (totalsDiffer && !onlyTiming) ||
    (checks.ingestion?.verdict === 'warn' && isTelling(gainedBySink))
  );
}

function hopByCounts(
  { stages }: Facts,
  { gainedByProducer, gainedBySink, missing = 0, repeats, isTelling }: Flow,
): Hop {
  if (isTelling(gainedBySink) || (repeats > 0 && gainedBySink === repeats)) return 'sink';
  if (gainedBySink === undefined) return 'unknown';
  const producerIsFaithful = gainedByProducer !== undefined && !isTelling(gainedByProducer);
  return stages.kafka?.lookup?.found || (producerIsFaithful && isTelling(missing + repeats)) ? 'table' : 'unknown';
}

function whyUnknown({ pipeline, stages }: Facts, { missing, repeats }: Flow): string | undefined {
  if (!pipeline.kafka || !pipeline.partLog)
    return 'Telling the producer from the sink takes the kafka and partLog stages.';
  if (stages.kafka?.lookup?.inconclusive)
    return `The missing keys could not be traced: ${stages.kafka.lookup.inconclusive}.`;
  return (missing || repeats) && !pipeline.kafka.key
    ? 'Counts cannot place these rows; with kafka.key, they are looked up in Kafka.'
    : undefined;
}

/** Repeats that Kafka already held, or that came from aborted records, may be spaced like a sink's retries by chance. */
function withoutRivals(causes: Cause[], { stages }: Facts, { repeats, missing, gainedBySink }: Flow): Cause[] {
  const has = (wanted: CauseId): boolean => causes.some(({ id }) => id === wanted);
  const fromKafka = stages.kafka?.repeatedRows ?? repeats;
  const explained =
    (gainedBySink === 0 && !missing) ||
    has('sink-reads-aborted') ||
    (has('upstream-replay') && (fromKafka >= repeats || roughlyEqual(fromKafka, repeats, 0)));
  const rivals: CauseId[] = [
    ...(explained ? (['sink-redelivery', 'dedup-window-too-short'] as const) : []),
    ...(has('aggregate-definition') && (gainedBySink ?? 0) >= 0 ? (['sink-loss'] as const) : []),
  ];
  return causes.filter(({ id }) => !rivals.includes(id));
}

/** A page leads with the first cause, so a warning stands alone on a day that fails only if it could have done the harm. */
function withoutBystanders(causes: Cause[], facts: Facts, { repeats, missing = 0, gainedBySink = 0 }: Flow): Cause[] {
  const fails = Object.values(facts.checks).some(({ verdict }) => verdict === 'fail');
  if (!fails || causes.some(({ id }) => !WARNINGS.includes(id))) return causes;
  const [gained, lost] = [Math.max(repeats, gainedBySink), Math.max(missing, -gainedBySink)];
  if (gained > lost) return timedOut(facts) ? causes : [];
  const wereRejected = lost > 0 && signalOf(facts, 'rejected-inserts')?.status === 'warn';
  return causes.filter(({ id }) => wereRejected && id === 'merge-backpressure');
}

export function diagnose(facts: Facts): Pick<Report, 'diagnosis' | 'causes'> {
  const flow = flowOf(facts);
  const found = CAUSES.flatMap((find) => find(facts) ?? []);
  const named = withoutRivals(found, facts, flow).sort((a, b) => CAUSE_IDS.indexOf(a.id) - CAUSE_IDS.indexOf(b.id));
  const minor = named.filter(({ id }) => isMinor(id, facts));
  const major = withoutBystanders(
    named.filter((cause) => !minor.includes(cause)),
    facts,
    flow,
  );
  const causes = [...major, ...minor.map((cause): Cause => ({ ...cause, minor: true }))];
  const faults = major.map(({ id }) => id).filter((id) => !WARNINGS.includes(id));
  if (faults.length === 0 && !somethingDiffers(facts, flow)) return { causes };
  const { missing = 0, repeats } = flow;
  // A few repeats must not pass for the reason why far more rows are missing.
  const foremost = faults.length > 0 ? faults : minor.map(({ id }) => id);
  const missesTheLoss =
    foremost.length > 0 &&
    foremost.every((id) => OF_REPEATS.includes(id)) &&
    missing > repeats &&
    flow.isTelling(missing);
  const [hopOfCause] = missesTheLoss ? [] : faults.flatMap((id) => HOP_OF[id] ?? []);
  const shifted = looksShifted(facts) && !flow.isTelling(flow.gainedBySink);
  const hop = hopOfCause ?? (shifted ? 'unknown' : hopByCounts(facts, flow));
  const { deviation, duplicates, ingestion } = facts.checks;
  const surplusIsGone =
    ingestion?.verdict === 'warn' &&
    (flow.gainedBySink ?? 0) > 0 &&
    deviation?.verdict === 'pass' &&
    duplicates?.verdict === 'pass';
  const sentences = [
    PLACES[hop],
    shifted ? SHIFTED : hop === 'unknown' && whyUnknown(facts, flow),
    surplusIsGone && 'The table holds none of the surplus: it has been repaired, or never kept it.',
    causes.length === 0 && !surplusIsGone && 'The evidence fits no known cause.',
    major.length > 0 && faults.length === 0 && 'There are early warnings, but the evidence proves no known cause.',
    major.length === 0 && minor.length > 0 && !missesTheLoss && 'What is named explains under a tenth of the fault.',
    missesTheLoss && `What is named explains only repeats; no known cause fits the ${counted(missing, 'missing row')}.`,
  ];
  return { diagnosis: { hop, summary: sentences.filter(Boolean).join(' ') }, causes };
}
