import type { KafkaSource } from '../config/sources.ts';
import type { Differences, KafkaEvidence, KeyLookup } from '../model/report.ts';
import type { KafkaReading } from './kafka.ts';
import { attempt } from './reading.ts';

const MOST_KEYS = 100_000;
// A producer that was held up sends late, and late is not lost.
const PRODUCER_DELAY_MS = 86_400_000;

function missingKeys(differences: Differences): string[][] {
  const keys: string[][] = [];
  for (const { kind, key } of differences) {
    if (kind === 'missing' && key.every((part) => part !== null) && keys.push(key) === MOST_KEYS) break;
  }
  return keys;
}

/** Looks in Kafka for the keys that the warehouse lacks. Undefined when there is none, or no way to look. */
export async function lookUpMissing(
  reading: KafkaReading,
  kafka: KafkaEvidence,
  differences: Differences,
): Promise<KeyLookup | undefined> {
  const { stage, budget, pipeline, deadline } = reading;
  const keys = stage.key && stage.countFrom !== 'offsets' ? missingKeys(differences) : [];
  if (keys.length === 0) return undefined;
  const unknown = (inconclusive: string): KeyLookup => ({ sought: keys.length, found: 0, inconclusive });
  if (keys[0]?.length !== stage.key?.length)
    return unknown("kafka.key has another number of parts than the business's key");
  if ((kafka.approximateBytes ?? 0) > budget.bytes) return unknown('the window does not fit kafka.budget');

  const { from, to } = reading.window;
  const window = { ...reading.window, from: from - pipeline.timingMargin, to: to + PRODUCER_DELAY_MS };
  const { lookUpKeys } = await import('../sources/kafka/lookup.ts');
  const { evidence, failure } = await attempt(reading, stage.source, (source) =>
    lookUpKeys(source as KafkaSource, { stage, window, budget }, keys, deadline),
  );
  if (!evidence) return unknown(failure ?? '');
  const isCut = kafka.offsets.some(({ start, low, startKnown }) => !startKnown || Number(start) < Number(low));
  return isCut && evidence.found < evidence.sought
    ? { ...evidence, inconclusive: 'retention has deleted a part of the window' }
    : evidence;
}
