// Rows that the sink wrote twice although Kafka holds them once, and whether a timeout or a restart made it do so.
import { keysOf } from '../measure/redelivery.ts';
import { type Facts, roughlyEqual } from './facts.ts';
import { hiddenRepeats } from './hidden-repeats.ts';
import sinkReadsAborted from './sink-reads-aborted.ts';
import upstreamReplay from './upstream-replay.ts';

/** A sink that is back writes what it had not committed within this time. */
const AT_ONCE_MS = 15_000;

/** The window's counts say nothing of writes after it, but Kafka was searched for those too. */
const wereWrittenLater = ({ forensics, laterRepeats, window }: Facts): boolean =>
  laterRepeats !== undefined && Date.parse(forensics?.repeatedTo ?? '') >= Date.parse(window.to);

/** A copy that is made inside ClickHouse keeps the first one's time of insert. */
const wereHiddenWrites = (facts: Facts): boolean =>
  hiddenRepeats(facts) > 0 && !!facts.forensics?.gaps.every(({ value }) => value > 0);

/** Repeats that Kafka already held, or that came from aborted records, may be spaced like a sink's retries by chance. */
export function hasOtherSource(facts: Facts): boolean {
  const { repeats, missing, gainedBySink } = facts;
  const fromKafka = upstreamReplay.find(facts)?.rows;
  const wereSentTwice = fromKafka !== undefined && (fromKafka >= repeats || roughlyEqual(fromKafka, repeats, 0));
  const sinkAddedNone = gainedBySink === 0 && !missing && !wereWrittenLater(facts) && !wereHiddenWrites(facts);
  return sinkAddedNone || wereSentTwice || sinkReadsAborted.find(facts) !== undefined;
}

/** The keys whose two writes lie apart as a timeout puts them. */
export const keysInRounds = (facts: Facts): number =>
  hasOtherSource(facts) ? 0 : keysOf(facts.flow.redelivery?.gaps ?? []);

/** By the counts, as far as the table holds or has erased as many; or else by identical copies that Kafka lacks. */
export function repeatedBySink(facts: Facts): number {
  const { provenBySink, repeats, flow, forensics, stages, gainedBySink } = facts;
  if (sinkReadsAborted.find(facts)) return 0;
  const inTable = repeats + (flow.erased?.meaning === 'upperBound' ? flow.erased.rows : 0);
  if (provenBySink > 0 && inTable >= provenBySink / 2) return provenBySink;
  if (!forensics || forensics.identicalKeys <= forensics.differingKeys || hasOtherSource(facts)) return 0;
  const areNotInKafka = stages.kafka?.repeatedRows !== undefined && facts.laterRepeats !== undefined;
  const byKeys = areNotInKafka ? repeats - (upstreamReplay.find(facts)?.rows ?? 0) : 0;
  return Math.max(byKeys, Math.min(gainedBySink ?? 0, repeats), keysInRounds(facts));
}

/** ClickHouse's own Kafka engine writes parts without a query, and has no timeout. */
function insertsWithoutQueries({ signal, stages: { partLog } }: Facts): boolean {
  const { pressure } = signal('insert-latency') ?? {};
  const lacksLog = partLog?.notes.some(({ code }) => code === 'backfills-unknown' || code === 'sends-unseen');
  return !!pressure && 'log' in pressure && pressure.log === 'part_log' && lacksLog === false;
}

/** A timeout sends a batch again as it was. A restart sends all since the last commit, at once, whenever it comes. */
export function looksRestarted(facts: Facts): boolean {
  const { forensics, timedOut, signal, pipeline, stages } = facts;
  if (timedOut) return false;
  const noneWasSlow = signal('insert-latency')?.status === 'ok';
  // With no copy left to time, it takes a sink that is known to commit, and messages that are known to be single.
  if (!forensics) {
    const isKnown = pipeline.kafka?.group !== undefined && stages.kafka?.repeatedRows !== undefined;
    return isKnown && (noneWasSlow || insertsWithoutQueries(facts));
  }
  const { firstWrites = 0, lastWrites = 0, repeatedFrom = '', repeatedTo = '' } = forensics;
  const cameAtOnce = Date.parse(repeatedTo) - Date.parse(repeatedFrom) < AT_ONCE_MS;
  const wereRegrouped = firstWrites > 2 * lastWrites;
  return wereRegrouped || insertsWithoutQueries(facts) || (cameAtOnce && (noneWasSlow || keysInRounds(facts) === 0));
}
