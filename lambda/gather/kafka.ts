// Counts the window's rows in Kafka, as closely as it is asked to.

import type { KafkaSource, Source } from '../config/sources.ts';
import type { KafkaEvidence, TableEvidence } from '../model/evidence.ts';
import type { KafkaStage, Pipeline } from '../model/pipeline.ts';
import type { KafkaFigures, KafkaTotals, PartitionOffsets } from '../model/report.ts';
import type { Window } from '../model/window.ts';
import type { CountRequest } from '../sources/kafka/count.ts';
import { dayBeside, ifRead, storedReportOf, storedWeekBefore } from './earlier.ts';
import { attempt, type Reading, readStage } from './reading.ts';

/** A reading of the kafka stage. All of its looks, at any window, spend from one budget. */
export interface KafkaReading extends Reading {
  stage: KafkaStage;
  budget: KafkaStage['budget'];
  raw: Promise<TableEvidence | undefined>;
  consumedOnly?: boolean;
  /** This run's own count, which no report holds yet, and from which the window after it starts. */
  unstored?: { window: Window; kafka: KafkaEvidence };
}

export function kafkaReading(reading: Reading, stage: KafkaStage, raw: KafkaReading['raw']): KafkaReading {
  const budget = stage.countFrom === 'scan' ? { bytes: Infinity, timeMs: Infinity } : { ...stage.budget };
  return { ...reading, stage, budget, raw };
}

/** Whether a key may come again as an update, a cancel row, a partial sum, or an event that the table filters out. */
function rewritesKeys({ raw, business, rawIsInherited }: Pipeline, table: TableEvidence | undefined): boolean {
  const takesChanges = rawIsInherited ? /Collapsing|Summing|Aggregating/ : /Collapsing/;
  const isDeclared = Boolean(raw?.version ?? business?.version ?? raw?.where ?? raw?.query);
  return isDeclared || (raw !== undefined && (!table || takesChanges.test(table.engine ?? '')));
}

// What earlier reports add to a count of Kafka's rows.

const placeOf = ({ topic, partition }: PartitionOffsets): string => `${topic}/${partition}`;
const spansOf = ({ offsets }: KafkaTotals): string =>
  offsets.flatMap((at) => (at.start === at.end ? [] : [placeOf(at), at.start, at.end])).join();

/** Whether the first of these counts that can tell found each offset to be a message. */
function foundPlain(...counts: (KafkaTotals | undefined)[]): boolean {
  const count = counts.find((some) => some && some.method !== 'offsets' && some.rows > 0);
  if (!count) return false;
  const isCounted = count.accuracy === 'exact' || count.accuracy === 'atLeast';
  return isCounted && !(count.markers || count.abortedRows || count.tombstones || count.heldBack);
}

/** The day's own earlier count, where it covers the same offsets and retention has since made this one worse. */
function orEarlierCount(
  live: KafkaEvidence,
  own: KafkaFigures | undefined,
  { rowsPerMessage }: KafkaStage,
): KafkaEvidence {
  if (live.accuracy === 'exact' || (own?.accuracy !== 'exact' && own?.accuracy !== 'estimate')) return live;
  const hasLost = live.offsets.some(({ low, start }) => Number(low) > Number(start));
  const rowsEach = Math.round(own.rows / Math.max(own.messages, 1));
  const countedAlike = rowsPerMessage === 'lines' ? own.rows !== own.messages : rowsEach === rowsPerMessage;
  if (!hasLost || !countedAlike || spansOf(live) !== spansOf(own)) return live;
  const { lag: _lag, lagUnknown: _lagUnknown, late: _late, lookup: _lookup, ...count } = own;
  return { ...count, notes: [{ code: 'earlier-count', notes: own.notes }] };
}

/** A producer that catches up writes rows dated yesterday after yesterday's run, and the sink inserts them today. */
function withBackdatedRows(
  live: KafkaEvidence,
  previous: KafkaTotals | undefined,
  own: KafkaTotals | undefined,
): KafkaEvidence {
  // Rows behind an open transaction are a stall, which the ledger of late rows accounts for.
  const ends = previous?.heldBack ? [] : (previous?.offsets.filter(({ endKnown }) => endKnown) ?? []);
  const endOf = new Map(ends.map((at) => [placeOf(at), Number(at.end)]));
  let [gap, span] = [0, 0];
  for (const at of live.offsets) {
    gap += Math.max(Number(at.start) - (endOf.get(placeOf(at)) ?? Infinity), 0);
    span += Number(at.end) - Number(at.start);
  }
  const backdatedRows = Math.max(Math.round(span > 0 ? (gap * live.rows) / span : gap), own?.backdatedRows ?? 0);
  return backdatedRows > 0 ? { ...live, backdatedRows } : live;
}

async function count(
  reading: KafkaReading,
  method: CountRequest['method'],
  source: Source,
): Promise<KafkaEvidence | undefined> {
  const { pipeline, window, stage, budget, consumedOnly, unstored, deadline } = reading;
  const storedOf = async (day: Window): Promise<KafkaFigures | undefined> =>
    ifRead(await storedReportOf(reading, day))?.stages.kafka;
  const dayBefore = dayBeside(window, -1);
  const [{ countRows }, previous, own] = await Promise.all([
    import('../sources/kafka/count.ts'),
    dayBefore.to === unstored?.window.to ? unstored.kafka : storedOf(dayBefore),
    storedOf(window),
  ]);
  const keysAreRewritten = method === 'scan' && !!stage.key && rewritesKeys(pipeline, await reading.raw);
  const stored = { previous: previous?.offsets ?? [], own: own?.offsets ?? [] };
  const week = previous?.rows === 0 ? await storedWeekBefore(reading) : [];
  const wasPlain = foundPlain(own, previous, ...week.map((day) => ifRead(day)?.stages.kafka));
  const request = { stage, window, stored, wasPlain, method, budget, keysAreRewritten, consumedOnly };
  const live = await countRows(source as KafkaSource, request, deadline);
  return live && withBackdatedRows(orEarlierCount(live, own, stage), previous, own);
}

export function firstLook(reading: KafkaReading): Promise<KafkaEvidence | undefined> {
  const method = ({ auto: 'probe', offsets: 'offsets', scan: 'scan' } as const)[reading.stage.countFrom];
  return readStage(reading, 'kafka', reading.stage.source, (source) => count(reading, method, source));
}

/** A look that cannot be taken leaves the evidence as it was, with the reason. */
export async function closerLook(
  reading: KafkaReading,
  earlier: KafkaEvidence,
  method: 'sample' | 'scan',
): Promise<KafkaEvidence> {
  if (reading.stage.countFrom !== 'auto' || earlier.method === 'scan' || earlier.method === 'offsets') return earlier;
  const { approximateBytes } = earlier;
  const affordable = method === 'sample' || (approximateBytes ?? 0) <= reading.budget.bytes;
  const result = affordable
    ? await attempt(reading, reading.stage.source, (source) => count(reading, method, source))
    : undefined;
  if (result?.evidence) return { ...result.evidence, approximateBytes };
  return { ...earlier, notes: [...earlier.notes, { code: 'look-not-taken', method, failure: result?.failure }] };
}
