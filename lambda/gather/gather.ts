import { type Investigation, STAGE_NAMES, type StageName, type Stages } from '../model/report.ts';
import { withErasures } from './erasures.ts';
import { gatherInserts } from './inserts.ts';
import { investigate } from './investigate.ts';
import { firstLook, kafkaReading, settleKafka } from './kafka.ts';
import { withLag } from './kafka-lag.ts';
import { lookUpMissing } from './kafka-lookup.ts';
import type { Reading } from './reading.ts';
import { withdrawUnsafeRepair } from './repair.ts';
import { gatherSignals } from './signals.ts';
import { type Compared, gatherTables } from './tables.ts';

export interface Gathered {
  stages: Stages;
  compared: Compared;
  investigation: Investigation;
}

/** Reads what decides the verdict first, and what explains it after, so that a deadline cuts off the explanation. */
export async function gather(reading: Reading): Promise<Gathered> {
  const { pipeline, onStage } = reading;
  const inKafka = pipeline.kafka && kafkaReading(reading, pipeline.kafka);
  async function announced<Name extends StageName>(
    name: Name,
    read: Promise<Stages[Name]> | undefined,
  ): Promise<Stages[Name]> {
    const evidence = await read;
    if (pipeline[name]) onStage(name, evidence);
    return evidence;
  }

  const tables = gatherTables(reading);
  const partLog = announced('partLog', gatherInserts(reading));
  const raw = tables.raw.then((totals) => totals && withErasures(reading, totals));
  // ClickHouse is done while the business database, which is slower, still works.
  const signals = Promise.all([partLog, raw]).then(() => gatherSignals(reading));
  const others = async (): Promise<Stages> => ({ ...(await tables.totals), partLog: await partLog, raw: await raw });
  const settled = async (): Promise<Stages['kafka']> => {
    const first = inKafka && (await firstLook(inKafka));
    return first && withLag(inKafka, await settleKafka(inKafka, first, await others()), await partLog);
  };
  const [kafka, rest] = await Promise.all([announced('kafka', settled()), others()]);
  const read: Stages = { ...rest, kafka };
  const stages: Stages = Object.fromEntries(STAGE_NAMES.flatMap((name) => (read[name] ? [[name, read[name]]] : [])));

  const [found, compared] = await Promise.all([investigate(reading, stages, signals), tables.compared]);
  const investigation = withdrawUnsafeRepair(found, pipeline, stages, compared.comparison);
  const lookup = inKafka && kafka && (await lookUpMissing(inKafka, kafka, compared));
  return { stages: lookup ? { ...stages, kafka: { ...kafka, lookup } } : stages, compared, investigation };
}
