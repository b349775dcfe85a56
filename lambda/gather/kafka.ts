// Cheap counts come first. Each closer look is taken only when the ones before it leave the verdict open.

import type { KafkaSource, Source } from '../config/sources.ts';
import type { KafkaStage } from '../model/pipeline.ts';
import { judgesRawRows } from '../model/pipeline.ts';
import type { KafkaEvidence, Stages } from '../model/report.ts';
import type { Window } from '../model/window.ts';
import type { CountRequest } from '../sources/kafka/count.ts';
import { checkIngestion } from '../verdict/checks/ingestion.ts';
import { dayBeside, storedReportOf, storedWeekBefore } from './days-beside.ts';
import { foundPlain, orEarlierCount, withBackdatedRows } from './kafka-stored.ts';
import { attempt, type Reading, readStage } from './reading.ts';

/** A reading of the kafka stage. All of its looks, at any window, spend from one budget. */
export interface KafkaReading extends Reading {
  stage: KafkaStage;
  budget: KafkaStage['budget'];
  consumedOnly?: boolean;
  /** This run's own count, which no report holds yet, and from which the window after it starts. */
  unstored?: { window: Window; kafka: KafkaEvidence };
}

export function kafkaReading(reading: Reading, stage: KafkaStage): KafkaReading {
  const budget = stage.countFrom === 'scan' ? { bytes: Infinity, timeMs: Infinity } : { ...stage.budget };
  return { ...reading, stage, budget };
}

async function count(
  reading: KafkaReading,
  method: CountRequest['method'],
  source: Source,
): Promise<KafkaEvidence | undefined> {
  const { pipeline, window, stage, budget, consumedOnly, unstored, deadline } = reading;
  const storedOf = async (day: Window): Promise<KafkaEvidence | undefined> =>
    day.to === unstored?.window.to ? unstored.kafka : (await storedReportOf(reading, day))?.stages.kafka;
  const [{ countRows }, previous, own] = await Promise.all([
    import('../sources/kafka/count.ts'),
    storedOf(dayBeside(window, -1)),
    storedOf(window),
  ]);
  const { raw, business } = pipeline;
  // Where the table is filtered, the topic may hold other events of the same key.
  const keysAreRewritten = Boolean(raw?.version ?? business?.version ?? raw?.where ?? raw?.query);
  const stored = { previous: previous?.offsets ?? [], own: own?.offsets ?? [] };
  const week = previous?.rows === 0 ? await storedWeekBefore(reading) : [];
  const wasPlain = foundPlain(own, previous, ...week.map(({ stages }) => stages.kafka));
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
  const reason = result?.failure ?? 'it does not fit kafka.budget; raise that, or set countFrom: scan';
  return { ...earlier, notes: [...earlier.notes, `A ${method} of the window was not read: ${reason}.`] };
}

function leavesIngestionOpen({ pipeline }: Reading, stages: Stages): boolean {
  const { verdict, undecided } = checkIngestion(stages, [], pipeline);
  // A closer look at Kafka cannot make up for what part_log lacks.
  const doubtIsKafkas = stages.partLog?.accuracy === 'exact' || stages.kafka?.accuracy !== 'exact';
  return verdict === 'fail' || verdict === 'error' || (undecided === true && doubtIsKafkas);
}

/** Raw rows that show every repeat, and show none, leave nothing to find in Kafka. */
function leavesRepeatsOpen({ pipeline }: Reading, { raw, business }: Stages): boolean {
  if (!pipeline.kafka?.key) return false;
  if (!raw || !judgesRawRows(pipeline)) return true;
  const surplus = raw.repeatedRows ?? raw.rows - (business?.rows ?? 0);
  return surplus > 0 || (raw.erased !== undefined && (raw.erased.rows > 0 || raw.erased.meaning === 'unknown'));
}

export async function settleKafka(reading: KafkaReading, first: KafkaEvidence, stages: Stages): Promise<KafkaEvidence> {
  const isOpen = (kafka: KafkaEvidence): boolean =>
    stages.partLog !== undefined && leavesIngestionOpen(reading, { ...stages, kafka });
  let kafka = first;
  if (leavesRepeatsOpen(reading, stages)) {
    kafka = await closerLook(reading, kafka, 'scan');
    if (kafka.method === 'scan') return kafka;
  }
  if (kafka.accuracy !== 'exact' || isOpen(kafka)) kafka = await closerLook(reading, kafka, 'sample');
  return isOpen(kafka) && !leavesRepeatsOpen(reading, stages) ? closerLook(reading, kafka, 'scan') : kafka;
}
