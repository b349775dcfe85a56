// What a cause is, and the figures that all of them are drawn from.
import { beyondNoise } from '../../model/count.ts';
import type { Evidence, Trace } from '../../model/evidence.ts';
import type { CauseFinding, Findings, SignalFinding } from '../../model/findings.ts';
import type { Fate, Flow } from '../../model/flow.ts';
import type { Diagnosis, SignalId } from '../../model/report.ts';
import { keysThatAre } from '../measure/books.ts';
import { mayBeGone } from '../measure/repeats.ts';
import { comparesInserted, keysLike } from '../measure/traces.ts';

/**
 * `weight` is the rows that a cause accounts for, where that is not `rows`. Without either, it is never minor. With
 * `decides`, they are among what fails the day, although no count of lost or gained rows shows them.
 */
export type Suspicion = (Omit<CauseFinding, 'id' | 'minor'> & { weight?: number; decides?: true }) | undefined;

export interface CauseRule {
  /** Absent for a cause that makes a fault worse, or foretells one. A finding may name another. */
  hop?: Diagnosis['hop'];
  /** The wider cause of which this is a kind. Where both are named, this one comes first. */
  narrows?: string;
  /** A cause of `repeats` explains no loss. A `warning` is no fault yet. */
  kind: 'fault' | 'repeats' | 'warning';
  find(facts: Facts): Suspicion;
  /** Whether a warning could have done the harm on a day that fails. */
  couldHarm?(facts: Facts): boolean;
}

/** The flow's best figures, each undefined where it is too uncertain to blame anyone by. */
export interface Facts extends Evidence, Pick<Findings, 'flow' | 'checks' | 'timedOut'> {
  gainedByProducer: number | undefined;
  gainedBySink: number | undefined;
  missing: number | undefined;
  repeats: number;
  /** Rows that the sink may have added, by any of the counts. */
  gained: number | undefined;
  lookup: Flow['lookup'];
  /** The keys that were looked up in Kafka, where that can be trusted, and how many missing ones each stands for. */
  traced: { found: number; absent: number; scale: number } | undefined;
  /** The differing keys of a kind that met this fate. */
  keysWith(kind: Trace['kind'], fate: Fate): number;
  /** The sink's gain or shortfall where it is real however small: no day beside this one accounts for it. */
  provenBySink: number;
  dayFails: boolean;
  /** Whether nearly every key's time differs between the sides by the same hours. */
  isShifted: boolean;
  signal(id: SignalId): SignalFinding | undefined;
  /** Whether counts can show a gap of this size. A few dozen rows, unless they fail the day, drown at its edges. */
  isTelling(gap: number | undefined): gap is number;
}

export const FEWEST_TELLING_ROWS = 100;
const SHIFTED_SHARE = 0.9;

/** Within a tenth, or within the edges' noise. */
export function roughlyEqual(a: number, b: number, dayRows: number): boolean {
  return Math.abs(a - b) <= Math.abs(b) / 10 || !beyondNoise(a - b, dayRows);
}

export function factsOf(
  evidence: Evidence,
  flow: Flow,
  checks: Findings['checks'],
  signals: Findings['signals'],
): Facts {
  const { stages, comparison, pipeline } = evidence;
  const { ingestion } = checks;
  const isCounted = stages.kafka?.accuracy === 'exact';
  const sinkIsJudged =
    ingestion && ingestion.ruling !== 'undecided' && !ingestion.repaired && (isCounted || ingestion.ruling === 'fail');
  const gainedBySink = sinkIsJudged ? flow.gainedBySink?.value : undefined;
  const dayFails = Object.values(checks).some(({ ruling }) => ruling === 'fail');
  const repeats = flow.repeats?.value ?? 0;

  const { minutes = 0, keys = 0, sampled = 0 } = comparison?.timeShift ?? {};
  const isShifted = keys > 1 && keys >= sampled * SHIFTED_SHARE;
  // Rows that a shift has carried beyond the margin look missing, and are not.
  const looksLost = isShifted && Math.abs(minutes) * 60_000 > pipeline.timingMargin;
  const missing = looksLost ? undefined : flow.missing?.value;
  const lookup = looksLost ? undefined : flow.lookup;
  const traced =
    lookup && !lookup.doubt
      ? {
          found: lookup.found,
          absent: lookup.sought - lookup.found,
          scale: Math.max(1, (missing ?? 0) / lookup.sought),
        }
      : undefined;

  const keysWith: Facts['keysWith'] = (kind, fate) => {
    // Keys are extra, too, on a day that is cut wrongly; and a table that is filled from another has faults of its own.
    const isMisleading =
      kind === 'missing' ? looksLost : isShifted || (fate !== 'unsent' && !comparesInserted(evidence));
    return isMisleading ? 0 : keysLike(flow.traced, { kind, fate });
  };
  const isTelling = (gap: number | undefined): gap is number =>
    gap !== undefined &&
    beyondNoise(gap, stages.kafka?.rows ?? 0) &&
    (dayFails || Math.abs(gap) >= FEWEST_TELLING_ROWS);
  const edgesAreKnown = isCounted && evidence.daysBeside?.lacksReport === false && ingestion?.ruling !== 'pass';

  const signal: Facts['signal'] = (id) => signals?.find((one) => one.id === id);
  const latency = signal('insert-latency');
  return {
    ...evidence,
    lookup,
    flow,
    checks,
    gainedByProducer: isCounted ? flow.gainedByProducer?.value : undefined,
    gainedBySink,
    missing,
    repeats,
    gained: Math.max(repeats, gainedBySink ?? 0, keysThatAre(evidence, 'duplicated')) || undefined,
    traced,
    keysWith,
    provenBySink: edgesAreKnown || isTelling(gainedBySink) ? (gainedBySink ?? 0) : 0,
    dayFails,
    isShifted,
    signal,
    timedOut:
      latency?.status === 'warn' &&
      'value' in latency.pressure &&
      latency.pressure.value >= pipeline.sink.timeout / 1000,
    isTelling,
  };
}

/** Keys are missing, about as many are extra, and Kafka is not short: the stages seem to cut the day at different times. */
export function looksShifted(facts: Facts): boolean {
  const { gainedByProducer, missing, traced, keysWith } = facts;
  // Changes cannot be set against the books by their number, but their keys can.
  const byKeys = traced && traced.absent + keysWith('missing', 'dropped') + keysWith('missing', 'waiting');
  const short = gainedByProducer === undefined ? byKeys : -gainedByProducer;
  if (!missing || short === undefined) return false;
  return short <= missing / 10 && Math.abs(keysThatAre(facts, 'extra') - missing) <= missing / 10;
}

/** Whether the day's fault is more one of rows gained than of rows lost. */
export function gainsMore({ repeats, missing = 0, gainedBySink = 0 }: Facts): boolean {
  return Math.max(repeats, gainedBySink) > Math.max(missing, -gainedBySink);
}

/** Whether the raw rows, with what the logs add, are all that was inserted. */
export function seesEveryRepeat({ flow, merges, stages, summing }: Facts): boolean {
  return (
    flow.repeats !== undefined && !mayBeGone(flow.repeats) && (!!merges || !(stages.raw?.collapsesRows || summing?.raw))
  );
}
