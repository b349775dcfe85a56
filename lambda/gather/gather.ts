// Reads each stage once, and then whatever else the verdict asks for.
import type { Compared } from '../compare/bridge.ts';
import type { Evidence, KafkaEvidence } from '../model/evidence.ts';
import type { Flow } from '../model/flow.ts';
import type { FetchedNeed } from '../model/needs.ts';
import { type Differences, STAGE_NAMES } from '../model/report.ts';
import { isoInstant } from '../model/window.ts';
import { decide } from '../verdict/decide.ts';
import { needsOf } from '../verdict/needs.ts';
import { gatherExpiredKeys } from './age.ts';
import { gatherEarlier } from './earlier.ts';
import { closerLook, firstLook, type KafkaReading, kafkaReading } from './kafka.ts';
import { gatherInserts, gatherMerges, gatherPressure } from './logs.ts';
import type { Reading } from './reading.ts';
import { gatherDaysBeside, gatherLag, noteStart, type Start } from './stall.ts';
import { gatherTables } from './tables.ts';

interface Gathering {
  reading: Reading;
  inKafka: KafkaReading | undefined;
  evidence: Evidence;
  compared: Compared;
  fetched: Set<FetchedNeed>;
  start: Start;
  keysOfTraces?: string[][][];
}

type Fetch = (gathering: Gathering, flow: Flow) => Promise<Partial<Evidence>> | undefined;

const fromKafka =
  (fetch: (reading: KafkaReading, kafka: KafkaEvidence, gathering: Gathering) => Promise<Partial<Evidence>>): Fetch =>
  (gathering) => {
    const [{ inKafka }, { kafka }] = [gathering, gathering.evidence.stages];
    return inKafka && kafka && fetch(inKafka, kafka, gathering);
  };

const look = (method: 'sample' | 'scan'): Fetch =>
  fromKafka(async (reading, kafka, { evidence }) => ({
    stages: { ...evidence.stages, kafka: await closerLook(reading, kafka, method) },
  }));

// Most nights need none of it, so it is loaded on demand.
const investigation = (): Promise<typeof import('./investigate.ts')> => import('./investigate.ts');

const FETCHES: Record<FetchedNeed, Fetch> = {
  'kafka-repeats': look('scan'),
  'kafka-sample': look('sample'),
  'kafka-scan': (gathering, flow) =>
    gathering.fetched.has('kafka-repeats') ? undefined : look('scan')(gathering, flow),
  'sink-lag': fromKafka(gatherLag),
  'days-beside': fromKafka(async (reading, kafka, { evidence }) => ({
    daysBeside: await gatherDaysBeside(reading, evidence, kafka),
  })),
  'earlier-reports': async ({ reading }) => ({ earlier: await gatherEarlier(reading) }),
  'shard-keys': async ({ reading, evidence }) => (await investigation()).gatherShardKeys(reading, evidence),
  'summing-engines': async ({ reading }) => (await investigation()).gatherSumming(reading),
  'repeat-times': async ({ reading }) => (await investigation()).gatherRepeatTimes(reading),
  'repair-plan': async ({ reading, evidence }, flow) => (await investigation()).gatherRepair(reading, evidence, flow),
  'key-lookup': fromKafka(async (reading, _, gathering) => {
    const { evidence, compared, start } = gathering;
    const { traceKeys } = await import('./kafka-lookup.ts');
    const { keysOfTraces, ...traced } = await traceKeys(reading, evidence, compared, start);
    gathering.keysOfTraces = keysOfTraces;
    return traced;
  }),
  'held-inserts': async ({ reading }) => (await investigation()).gatherHeldInserts(reading),
  'feed-position': fromKafka(async (reading, _, { compared }) => ({
    feed: await (await import('./feed.ts')).gatherFeed(reading, compared),
  })),
  'later-repeats': fromKafka(async (reading, kafka) => ({
    laterRepeats: await (await import('./feed.ts')).gatherLaterRepeats(reading, kafka),
  })),
};

/** Judges, fetches what that asks for, and judges again. What decides comes first, so a deadline costs only the explanation. */
async function settle(gathering: Gathering): Promise<void> {
  const { evidence, fetched } = gathering;
  for (;;) {
    const findings = decide(evidence);
    const need = needsOf(evidence, findings).find((one) => !fetched.has(one));
    if (!need) return;
    fetched.add(need);
    Object.assign(evidence, await FETCHES[need](gathering, findings.flow));
  }
}

interface Gathered {
  evidence: Evidence;
  differences: Differences;
  /** The keys of each of the evidence's traces. */
  keysOfTraces: string[][][];
}

export async function gather(reading: Reading): Promise<Gathered> {
  const { pipeline, window, errors, uninvestigated, onStage } = reading;
  const start = noteStart(reading);
  const tables = gatherTables(reading);
  const inKafka = pipeline.kafka && kafkaReading(reading, pipeline.kafka, tables.raw);
  const inserts = gatherInserts(reading);
  const merging = tables.raw.then((raw) => gatherMerges(reading, raw));
  // These two show whether ClickHouse can be reached, and end while the slower business database still works.
  const pressure = Promise.all([inserts, tables.raw]).then(() => gatherPressure(reading));
  const slices =
    pipeline.business?.breakdownBy &&
    tables.totals.then(async (stages) => (await import('./slices.ts')).gatherSlices(reading, stages));
  const [totals, kafka, partLog, merges] = await Promise.all([
    tables.totals,
    inKafka && firstLook(inKafka),
    inserts,
    merging,
    start.commits,
  ]);
  if (pipeline.partLog) onStage('partLog', partLog);
  errors.sort((a, b) => STAGE_NAMES.indexOf(a.stage) - STAGE_NAMES.indexOf(b.stage));

  const evidence: Evidence = {
    pipeline,
    window: { from: isoInstant(window.from), to: isoInstant(window.to) },
    stages: { ...totals, kafka, partLog },
    errors,
    merges,
    bridge: [],
    uninvestigated,
  };
  const compared = { bridge: [], differences: [] };
  const gathering: Gathering = { reading, inKafka, evidence, compared, fetched: new Set(), start };
  // The keys are still being compared meanwhile.
  await settle(gathering);
  if (inKafka) onStage('kafka', evidence.stages.kafka);
  const [{ stages, ...keys }, signals] = await Promise.all([tables.compared, pressure]);
  [gathering.compared, evidence.pressure] = [keys, signals];
  Object.assign(evidence.stages, stages);
  const expiredKeys = await gatherExpiredKeys(reading, { ...evidence, ...keys });
  if (expiredKeys && evidence.stages.raw) {
    evidence.stages.raw = { ...evidence.stages.raw, expired: true };
    [gathering.compared, evidence.expiredKeys] = [compared, expiredKeys];
  }
  const { bridge, comparison, differences } = gathering.compared;
  Object.assign(evidence, { bridge, comparison });
  await settle(gathering);
  if (slices) {
    evidence.slices = await slices;
    await settle(gathering);
  }
  return { evidence, differences, keysOfTraces: gathering.keysOfTraces ?? [] };
}
