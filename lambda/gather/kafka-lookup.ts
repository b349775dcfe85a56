// Follows the keys that differ through Kafka, the sink's commits and the table's versions.
import type { Compared } from '../compare/bridge.ts';
import type { KafkaSource } from '../config/sources.ts';
import { joinKey, type KeySpeller, keySpeller } from '../keys/text.ts';
import { between } from '../model/count.ts';
import type { Evidence, Trace } from '../model/evidence.ts';
import { groupBy } from '../model/lists.ts';
import { type Differences, differsOnlyInColumns } from '../model/report.ts';
import { readSuspectVersions } from '../sources/clickhouse/investigation/versions.ts';
import { type LookedUp, lookUpKeys } from '../sources/kafka/lookup.ts';
import type { DifferingKey, Story } from '../sources/kafka/story.ts';
import { BARE_NAME } from '../sources/sql/names.ts';
import { carriesChanges } from '../verdict/measure/traces.ts';
import { inquire } from './investigate.ts';
import type { KafkaReading } from './kafka.ts';
import { attempt } from './reading.ts';
import type { Start } from './stall.ts';

const MOST_KEYS = 100_000;
// A producer that was held up sends late, and late is not lost.
const PRODUCER_DELAY_MS = 86_400_000;

/** By their joined keys; `time` is the books'. */
type Differing = Map<string, DifferingKey & { time: number }>;

export interface TracedKeys extends Pick<Evidence, 'search' | 'traces'> {
  /** The keys of each trace. Never stored. */
  keysOfTraces: string[][][];
}

function differingKeys(differences: Differences, withStale: boolean): Differing {
  const keys: Differing = new Map();
  for (const difference of differences) {
    const { kind, key, currency, business, warehouse } = difference;
    // A message is told apart by its amount, which says nothing of a key that differs only in columns.
    const isChanged = kind === 'changed' && !differsOnlyInColumns(difference);
    const isWanted = kind === 'missing' || (withStale && (isChanged || kind === 'extra'));
    if (!isWanted || !key.every((part) => part !== null)) continue;
    // A key whose currency changed has a difference for each side.
    const known = keys.get(joinKey(key));
    if (!known && keys.size === MOST_KEYS) break;
    keys.set(joinKey(key), {
      key,
      kind,
      time: Date.parse(business?.time ?? ''),
      books: business ? { amount: business.amount, currency } : known?.books,
      warehouse: warehouse ? { amount: warehouse.amount, currency } : known?.warehouse,
    });
  }
  return keys;
}

const columnIn = (text: string | undefined): string | undefined => (text && BARE_NAME.test(text) ? text : undefined);

async function lookUp(
  reading: KafkaReading,
  evidence: Evidence,
  request: { differing: Differing; controls: string[][]; spellers: KeySpeller[] },
): Promise<Partial<Omit<LookedUp, 'search'>> & Pick<Evidence, 'search'>> {
  const { stage, budget, pipeline, deadline } = reading;
  const sought = [...request.differing.values()].filter(({ kind }) => kind === 'missing').length;
  if (!stage.key) return {};
  if (request.spellers.length !== stage.key.length) return { search: { sought, obstacle: 'key-parts' } };
  if ((evidence.stages.kafka?.approximateBytes ?? 0) > budget.bytes)
    return { search: { sought, obstacle: 'over-budget' } };

  const { from, to } = reading.window;
  // A row may be changed on any later day.
  const end = Math.max(to, carriesChanges(evidence) ? Date.now() : to) + PRODUCER_DELAY_MS;
  const window = { ...reading.window, from: from - pipeline.timingMargin, to: end };
  const { amount, currency, time, amountScale = 0 } = pipeline.business ?? {};
  const fields = { amount: columnIn(amount), currency: columnIn(currency), time: columnIn(time), amountScale };
  const { evidence: found, failure } = await attempt(reading, stage.source, (source) =>
    lookUpKeys(source as KafkaSource, { ...request, stage, window, budget, fields }, deadline),
  );
  return found ?? { search: { sought, obstacle: 'failed', failure } };
}

/** The keys whose newest change is in Kafka, and has a lower version in the table than an older one. */
async function outrankedKeys(reading: KafkaReading, stories: Story[], spellers: KeySpeller[]): Promise<Set<Story>> {
  // A key of which the table holds no row has none to be outranked by.
  const sent = stories.filter(
    (one) => one.agreesWith === 'books' && (one.subject.kind !== 'missing' || one.higherPosition),
  );
  if (sent.length === 0 || !reading.pipeline.raw?.version) return new Set();
  const positions = sent.flatMap(({ higherPosition }) => higherPosition ?? []);
  const rows = await inquire(reading, 'versions', (session, stage) =>
    readSuspectVersions(session, stage, reading.window, positions),
  );
  const held = new Map(rows?.map((row) => [joinKey(row.key.map((part, at) => spellers[at]?.(part) ?? part)), row]));
  return new Set(
    sent.filter(({ subject, higherPosition }) => {
      const row = held.get(joinKey(subject.key));
      return row && (row.outranksLastWrite || row.version === higherPosition);
    }),
  );
}

export async function traceKeys(
  reading: KafkaReading,
  evidence: Evidence,
  compared: Compared,
  start: Start,
): Promise<TracedKeys> {
  const { differences, matching, newest } = compared;
  const differing = differingKeys(differences, !!reading.stage.key && carriesChanges(evidence));
  if (!matching || differing.size === 0) return { keysOfTraces: [] };
  const spellers = matching.types.map((types) => keySpeller(types, reading.window.timezone));
  const { search, stories } = await lookUp(reading, evidence, {
    differing,
    controls: matching.controls,
    spellers,
  });
  const outranked = await outrankedKeys(reading, [...(stories?.values() ?? [])], spellers);

  let deliveredUpTo = newest?.warehouse ?? Infinity;
  for (const [key, { kind, time }] of differing)
    if (kind === 'missing' && stories?.get(key)?.agreesWith === 'books') deliveredUpTo = Math.max(deliveredUpTo, time);
  const booksGoOn = (newest?.business ?? -Infinity) > deliveredUpTo;

  const { timeout, commitInterval } = reading.pipeline.sink;
  const commits = await start.commits;
  const recently = Math.max(start.at - timeout - commitInterval, reading.window.to);

  function traceOf([key, { kind, time }]: [string, DifferingKey & { time: number }]): Omit<Trace, 'keys'> {
    const story = stories?.get(key);
    const last = story?.agreesWith === 'books' ? story.last : undefined;
    return {
      kind,
      agreesWith: story?.agreesWith,
      ...(last && last.offset >= (commits?.get(last.place) ?? Infinity) && { isUncommitted: true }),
      ...(last && last.timestamp >= reading.window.to && { isLate: true }),
      ...(last && last.timestamp >= recently && { isRecent: true }),
      ...(last && story?.higherPosition && { positionFell: true }),
      ...(story && outranked.has(story) && { isOutranked: true }),
      ...(kind === 'missing' && booksGoOn && time >= deliveredUpTo && { isNewest: true }),
    };
  }
  function datesOf(keys: [string, DifferingKey & { time: number }][]): Pick<Trace, 'dated'> {
    if (keys[0]?.[1].kind !== 'missing') return {};
    const times = newest ? keys.map(([, { time }]) => time) : [reading.window.from, reading.window.to];
    const dated = times.reduce(
      ({ low, high }, at) => between(Math.min(low, at), Math.max(high, at)),
      between(Infinity, -Infinity),
    );
    return { dated };
  }
  const alike = [...groupBy([...differing], (one) => JSON.stringify(traceOf(one)))];
  return {
    search,
    traces: alike.map(([trace, keys]) => ({ ...JSON.parse(trace), keys: keys.length, ...datesOf(keys) })),
    keysOfTraces: alike.map(([, keys]) => keys.map(([, { key }]) => key)),
  };
}
