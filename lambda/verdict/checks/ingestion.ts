import { exceeds, ratio } from '../../model/decimal.ts';
import { counted, grouped } from '../../model/figures.ts';
import type { Pipeline, Thresholds } from '../../model/pipeline.ts';
import {
  beyondNoise,
  type Check,
  type Interval,
  type KafkaEvidence,
  type PartLogEvidence,
  type StageError,
  type Stages,
} from '../../model/report.ts';
import { empty, finding, sentences, unreadable } from './finding.ts';

type Limits = Thresholds['ingestion'];

const QUALIFIERS = { exact: '', estimate: 'about ', atLeast: 'at least ', atMost: 'at most ' } as const;

const isShort = (inserted: number, sent: number, { short }: Limits): boolean => exceeds(sent - inserted, sent, short);
const isOver = (inserted: number, sent: number, { over }: Limits): boolean => exceeds(inserted - sent, sent, over);

const rowsDue = ({ rows, lag }: KafkaEvidence): number => rows + (lag?.blockedRows ?? 0);

/** Every number of rows that a faultless sink could have made of the window. */
function faultlessRange(kafka: KafkaEvidence): Interval {
  const { rows, messages, bounds, compactedMessages = 0, tombstones = 0, rowsByTimestamp = rows } = kafka;
  const { low, high } = bounds ?? { low: rows, high: rows };
  const compactedRows = Math.ceil((compactedMessages * rows) / Math.max(messages, 1));
  return {
    low: Math.max(Math.min(low, rowsByTimestamp) - compactedRows, 0),
    high: high === null ? null : Math.max(high, rowsByTimestamp) + tombstones + (kafka.backdatedRows ?? 0),
  };
}

/** The rows by which the limit is certainly broken, or 0. */
function provenGap(inserted: number, kafka: KafkaEvidence, { accuracy }: PartLogEvidence, limits: Limits): number {
  const { low, high } = faultlessRange(kafka);
  if (accuracy !== 'atLeast' && isShort(inserted, low, limits)) return low - inserted;
  // However rough the count, the group's own offsets show what it never read.
  const { windowRows = 0, expiredRows = 0, blockedRows = 0 } = kafka.lag ?? {};
  const unread = windowRows + expiredRows;
  const isStalled = expiredRows + blockedRows > 0 && exceeds(unread, rowsDue(kafka), limits.short);
  if (accuracy !== 'atLeast' && isStalled && isShort(inserted, rowsDue(kafka), limits)) return unread;
  return accuracy !== 'atMost' && high !== null && isOver(inserted, high, limits) ? inserted - high : 0;
}

function verdictWithinLimits(
  inserted: number,
  kafka: KafkaEvidence,
  partLog: PartLogEvidence,
  limits: Limits,
): 'pass' | 'warn' | 'undecided' {
  const { rows, interval, tombstones = 0, backdatedRows = 0 } = kafka;
  const fits = (sent: number | null): boolean =>
    sent !== null && !isShort(inserted, sent, limits) && !isOver(inserted, sent, limits);
  if (partLog.accuracy !== 'exact' || beyondNoise(backdatedRows, rows)) return 'undecided';
  if (kafka.accuracy === 'estimate')
    return interval && fits(interval.low) && fits(interval.high) ? 'pass' : 'undecided';
  if (kafka.accuracy !== 'exact') return 'undecided';
  // Some sinks write a row for each tombstone, and others none.
  if ([rows, rows + tombstones].some((sent) => fits(sent) && !beyondNoise(inserted - sent, sent))) return 'pass';
  return fits(rows) ? 'warn' : 'undecided';
}

function explanations(kafka: KafkaEvidence, partLog: PartLogEvidence): (string | false | undefined)[] {
  const { interval, late, lag, abortedRows, tombstones, compactedMessages, rowsByTimestamp } = kafka;
  const ifAny = (count: number | undefined, say: (count: number) => string): string | false => !!count && say(count);
  return [
    typeof interval?.high === 'number' &&
      `The estimate lies between ${grouped(interval.low)} and ${grouped(interval.high)}.`,
    ifAny(
      late?.carriedIn,
      (rows) => `The sink was catching up: ${counted(rows, 'row')} that belong to earlier days are left out.`,
    ),
    ifAny(
      late?.insertedLater,
      (rows) => `The sink was behind: ${counted(rows, 'row')} arrived late, and are counted in.`,
    ),
    ifAny(lag?.windowRows, (rows) => `The sink has not yet read ${counted(rows, 'row')} of this window.`),
    ifAny(lag?.expiredRows, (rows) => `Retention deleted about ${counted(rows, 'row')} before the sink read them.`),
    ifAny(
      kafka.backdatedRows,
      (rows) => `${counted(rows, 'row')} of earlier days reached Kafka late, and may be among the inserts.`,
    ),
    kafka.lagUnknown && `The sink's lag is not known: ${kafka.lagUnknown}.`,
    ifAny(abortedRows, (rows) => `Aborted transactions (${counted(rows, 'row')}) are left out.`),
    ifAny(tombstones, (count) => `The sink may or may not write rows for the ${counted(count, 'tombstone')}.`),
    ifAny(
      compactedMessages,
      (count) => `Compaction has removed ${counted(count, 'message')}, which a slow sink may not have seen.`,
    ),
    rowsByTimestamp !== undefined &&
      `By their own timestamps, which are out of order, Kafka's rows are ${grouped(rowsByTimestamp)}.`,
    ifAny(
      partLog.droppedRetryRows,
      (rows) => `Retries that ClickHouse dropped (${counted(rows, 'row')}) are left out.`,
    ),
  ];
}

export function checkIngestion({ kafka, partLog }: Stages, errors: StageError[], pipeline: Pipeline): Check {
  const thresholds = pipeline.thresholds.ingestion;
  const limits = { below: thresholds.short, above: thresholds.over };
  if (!kafka || !partLog) return unreadable(['kafka', 'partLog'], errors, limits);
  if (kafka.accuracy === 'exact' && kafka.rows === 0 && partLog.rows === 0)
    return empty("Kafka or ClickHouse's inserts", pipeline.allowEmpty, limits);

  const inserted = partLog.rows - (kafka.late?.carriedIn ?? 0) + (kafka.late?.insertedLater ?? 0);
  const proven = provenGap(inserted, kafka, partLog, thresholds);
  const excused = proven > 0 && proven < thresholds.minRows;
  const outcome = proven > 0 ? (excused ? 'warn' : 'fail') : verdictWithinLimits(inserted, kafka, partLog, thresholds);
  const mayBeBehind =
    kafka.late !== undefined || kafka.lagUnknown !== undefined || beyondNoise(kafka.lag?.windowRows ?? 0, kafka.rows);
  const verdict = outcome === 'undecided' || (outcome === 'pass' && mayBeBehind) ? 'warn' : outcome;

  const difference = partLog.rows - kafka.rows;
  const hasRatio = outcome !== 'undecided' || ![kafka.accuracy, partLog.accuracy].includes('atLeast');
  const counts = `Kafka received ${QUALIFIERS[kafka.accuracy]}${counted(kafka.rows, 'row')} and ClickHouse inserted ${QUALIFIERS[partLog.accuracy]}${grouped(partLog.rows)}`;
  const gap = difference === 0 ? '' : `: ${grouped(Math.abs(difference))} ${difference < 0 ? 'fewer' : 'more'}`;
  const summary = sentences(
    outcome === 'undecided' ? `${counts}, which does not settle the check.` : `${counts}${gap}.`,
    ...explanations(kafka, partLog),
    excused && `A difference of under ${counted(thresholds.minRows, 'row')} does not fail.`,
    ...(verdict === 'pass' ? [] : [...kafka.notes, ...partLog.notes]),
  );
  const value = hasRatio ? ratio(inserted - rowsDue(kafka), rowsDue(kafka)) : null;
  return { ...finding(verdict, value, limits, summary), ...(outcome === 'undecided' && { undecided: true }) };
}
