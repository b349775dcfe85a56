import { beyondNoise } from '../../model/report.ts';
import type { Facts } from './facts.ts';

/** The day's rows from stage to stage. A figure is undefined where the evidence cannot give it. */
export interface Flow {
  /** Kafka's rows, less the business's. */
  gainedByProducer: number | undefined;
  /** The inserted rows, late ones counted where they belong, less Kafka's. */
  gainedBySink: number | undefined;
  /** Keys of the books that the warehouse lacks; without a comparison of keys, its shortfall of rows. */
  missing: number | undefined;
  /** Repeats in the raw rows, seen or merged away. */
  repeats: number;
  /** Whether counts can show a gap of this size. A few dozen rows, unless they fail the day, drown at its edges. */
  isTelling(gap: number | undefined): gap is number;
}

const FEWEST_TELLING_ROWS = 100;

/** Within a tenth, or within the edges' noise. */
export function roughlyEqual(a: number, b: number, dayRows: number): boolean {
  return Math.abs(a - b) <= Math.abs(b) / 10 || !beyondNoise(a - b, dayRows);
}

export function keysThatAre(kind: 'missing' | 'extra' | 'duplicated' | 'changed', { bridge }: Facts): number {
  return bridge.reduce((sum, lines) => sum + lines[kind].rows, 0);
}

export function flowOf({ stages, checks, bridge, comparison }: Facts): Flow {
  const { business, kafka, partLog, raw } = stages;
  const { ingestion } = checks;
  const sent = kafka?.accuracy === 'exact' ? kafka.rows : undefined;
  const sameGrain = business !== undefined && !raw?.finerGrain;
  const sinkIsJudged =
    ingestion && !ingestion.undecided && !ingestion.repaired && (sent !== undefined || ingestion.verdict === 'fail');
  const lateShift = (kafka?.late?.insertedLater ?? 0) - (kafka?.late?.carriedIn ?? 0);
  const rowsShort = sameGrain && raw ? Math.max(business.rows - raw.rows + (raw.repeatedRows ?? 0), 0) : undefined;
  const dayFails = Object.values(checks).some(({ verdict }) => verdict === 'fail');
  return {
    gainedByProducer: sameGrain && sent !== undefined ? sent - business.rows : undefined,
    gainedBySink: sinkIsJudged && kafka && partLog ? partLog.rows + lateShift - kafka.rows : undefined,
    missing:
      comparison && !comparison.unfinished ? bridge.reduce((sum, { missing }) => sum + missing.rows, 0) : rowsShort,
    repeats: (raw?.repeatedRows ?? 0) + (raw?.erased?.meaning === 'repeats' ? raw.erased.rows : 0),
    isTelling: (gap): gap is number =>
      gap !== undefined && beyondNoise(gap, kafka?.rows ?? 0) && (dayFails || Math.abs(gap) >= FEWEST_TELLING_ROWS),
  };
}

/** Keys are missing, about as many are extra, and Kafka is not short: the stages seem to cut the day at different times. */
export function looksShifted(facts: Facts): boolean {
  const { gainedByProducer, missing } = flowOf(facts);
  if (!missing || gainedByProducer === undefined) return false;
  return -gainedByProducer <= missing / 10 && Math.abs(keysThatAre('extra', facts) - missing) <= missing / 10;
}
