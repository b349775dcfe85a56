import type { Compared } from '../compare/bridge.ts';
import type { KafkaSource } from '../config/sources.ts';
import { canBeBelieved } from '../keys/controls.ts';
import { keySpeller } from '../keys/text.ts';
import type { Differences, KafkaEvidence, KeyLookup } from '../model/report.ts';
import type { Search } from '../sources/kafka/lookup.ts';
import type { KafkaReading } from './kafka.ts';
import { attempt } from './reading.ts';

const MOST_KEYS = 100_000;
// A producer that was held up sends late, and late is not lost.
const PRODUCER_DELAY_MS = 86_400_000;
const UNREAD =
  "the messages' keys could not be read: too few known keys were found, as when kafka.key is not written like the business's key";

function missingKeys(differences: Differences): string[][] {
  const keys: string[][] = [];
  for (const { kind, key } of differences) {
    if (kind === 'missing' && key.every((part) => part !== null) && keys.push(key) === MOST_KEYS) break;
  }
  return keys;
}

/** Why a search may have passed over messages, those of the controls among them. */
function gapIn({ finished }: Search, { offsets }: KafkaEvidence): string | undefined {
  if (offsets.some(({ start, low, startKnown }) => !startKnown || Number(start) < Number(low)))
    return 'retention has deleted a part of the window';
  return finished ? undefined : 'kafka.budget ran out before every message was read';
}

function conclude(search: Search, kafka: KafkaEvidence): KeyLookup {
  const { missing, controls, keylessRows } = search;
  const gap = gapIn(search, kafka);
  const doubt = gap ?? (keylessRows > 0 ? 'some messages do not hold kafka.key' : undefined);
  // What a wrong field holds by chance is not found.
  if (!gap && !canBeBelieved(missing, controls, kafka.rows))
    return { ...missing, found: 0, inconclusive: doubt ?? UNREAD };
  return doubt && missing.found < missing.sought ? { ...missing, inconclusive: doubt } : missing;
}

/** Looks in Kafka for the keys that the warehouse lacks. Undefined when there is none, or no way to look. */
export async function lookUpMissing(
  reading: KafkaReading,
  kafka: KafkaEvidence,
  { differences, comparison, matching }: Compared,
): Promise<KeyLookup | undefined> {
  const { stage, budget, pipeline, deadline } = reading;
  if (!stage.key || stage.countFrom === 'offsets' || !matching || comparison?.noCommonKey) return undefined;
  const keys = missingKeys(differences);
  if (keys.length === 0) return undefined;
  const unknown = (inconclusive: string): KeyLookup => ({ sought: keys.length, found: 0, inconclusive });
  if (matching.types.length !== stage.key.length)
    return unknown("kafka.key has another number of parts than the business's key");
  if ((kafka.approximateBytes ?? 0) > budget.bytes) return unknown('the window does not fit kafka.budget');

  const { from, to } = reading.window;
  const window = { ...reading.window, from: from - pipeline.timingMargin, to: to + PRODUCER_DELAY_MS };
  const { lookUpKeys } = await import('../sources/kafka/lookup.ts');
  const spellers = matching.types.map((types) => keySpeller(types, window.timezone));
  const request = { stage, window, budget, missing: keys, controls: matching.controls, spellers };
  const { evidence, failure } = await attempt(reading, stage.source, (source) =>
    lookUpKeys(source as KafkaSource, request, deadline),
  );
  return evidence ? conclude(evidence, kafka) : unknown(failure ?? '');
}
