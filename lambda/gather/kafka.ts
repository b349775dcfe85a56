// Counts the window's rows in Kafka, as closely as it is asked to.

import type { KafkaSource, Source } from '../config/sources.ts';
import type { KafkaEvidence, TableEvidence } from '../model/evidence.ts';
import type { KafkaStage, Pipeline } from '../model/pipeline.ts';
import type { KafkaFigures } from '../model/report.ts';
import type { Window } from '../model/window.ts';
import type { CountRequest } from '../sources/kafka/count.ts';
import { foundPlain, orEarlierCount, withBackdatedRows } from '../verdict/measure/recalled.ts';
import { sumsRows } from '../verdict/measure/summed.ts';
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
  const takesChanges = !table || table.takesRowsBack === true || (rawIsInherited === true && sumsRows(table));
  const isDeclared = Boolean(raw?.version ?? business?.version ?? raw?.where ?? raw?.query);
  return isDeclared || (raw !== undefined && takesChanges);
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
