import { keysOf } from '../measure/redelivery.ts';
import { type CauseRule, type Facts, roughlyEqual, type Suspicion } from './facts.ts';
import sinkReadsAborted from './sink-reads-aborted.ts';
import upstreamReplay from './upstream-replay.ts';

/** Repeats that Kafka already held, or that came from aborted records, may be spaced like a sink's retries by chance. */
export function hasOtherSource(facts: Facts): boolean {
  const { repeats, missing, gainedBySink } = facts;
  const fromKafka = upstreamReplay.find(facts)?.rows;
  const wereSentTwice = fromKafka !== undefined && (fromKafka >= repeats || roughlyEqual(fromKafka, repeats, 0));
  return (gainedBySink === 0 && !missing) || wereSentTwice || sinkReadsAborted.find(facts) !== undefined;
}

export default {
  hop: 'sink',
  kind: 'repeats',
  find(facts): Suspicion {
    const rows = keysOf(facts.flow.redelivery?.gaps ?? []);
    if (rows === 0 || hasOtherSource(facts)) return undefined;
    return { basis: facts.timedOut ? 'observed' : 'inferred', rows, weight: facts.gained };
  },
} satisfies CauseRule;
