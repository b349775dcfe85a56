import type { Compared } from '../compare/bridge.ts';
import type { KafkaSource } from '../config/sources.ts';
import { keySpeller } from '../keys/text.ts';
import type { Evidence } from '../model/evidence.ts';
import type { Differences } from '../model/report.ts';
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

/** Looks in Kafka for the keys that the warehouse lacks. */
export async function searchForMissing(
  reading: KafkaReading,
  { stages }: Evidence,
  { differences, matching }: Compared,
): Promise<Evidence['search']> {
  const { stage, budget, pipeline, deadline } = reading;
  const missing = missingKeys(differences);
  const sought = missing.length;
  if (!matching || sought === 0) return undefined;
  if (matching.types.length !== stage.key?.length) return { sought, obstacle: 'key-parts' };
  if ((stages.kafka?.approximateBytes ?? 0) > budget.bytes) return { sought, obstacle: 'over-budget' };

  const { from, to } = reading.window;
  const window = { ...reading.window, from: from - pipeline.timingMargin, to: to + PRODUCER_DELAY_MS };
  const { lookUpKeys } = await import('../sources/kafka/lookup.ts');
  const spellers = matching.types.map((types) => keySpeller(types, window.timezone));
  const request = { stage, window, budget, missing, controls: matching.controls, spellers };
  const { evidence, failure } = await attempt(reading, stage.source, (source) =>
    lookUpKeys(source as KafkaSource, request, deadline),
  );
  return evidence ?? { sought, obstacle: 'failed', failure };
}
