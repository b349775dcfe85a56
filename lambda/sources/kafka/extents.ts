import type { PartitionOffsets } from '../../model/report.ts';
import type { Window } from '../../model/window.ts';
import type { Cluster } from './connect.ts';
import {
  type DatedOffset,
  EARLIEST,
  finderOf,
  LATEST,
  offsetsAt,
  READ_UNCOMMITTED,
  recordsAt,
  SECOND_CONNECTION,
  type TopicPartition,
  type TopicSettings,
} from './requests.ts';

/** What the broker says of one partition. It holds `low` up to `high`, the last stable offset. */
interface Landmarks extends TopicPartition {
  low: number;
  high: number;
  /** Of the first record in and after the window, committed or not; the log's end where there is none. */
  firstIn: number;
  firstAfter: number;
  firstAfterTimestamp: number;
}

const offsetOr = (found: DatedOffset | undefined, logEnd: number): number =>
  found && found.offset >= 0 ? found.offset : logEnd;

export async function readLandmarks(cluster: Cluster, places: TopicPartition[], window: Window): Promise<Landmarks[]> {
  async function readEnds(): Promise<{ firstAfter: DatedOffset[]; logEnds: DatedOffset[]; highs: number[] }> {
    const firstAfter = await recordsAt(cluster, places, window.to, READ_UNCOMMITTED);
    const unended = places.filter((_, index) => firstAfter[index]?.offset === -1);
    const logEnds = await recordsAt(cluster, unended, LATEST, READ_UNCOMMITTED);
    // Asked after those, so that a message written in the meantime does not look held back.
    return { firstAfter, logEnds, highs: await offsetsAt(cluster, places, LATEST) };
  }
  const [firstIn, { firstAfter, logEnds, highs }] = await Promise.all([
    // A broker answers a connection's requests in turn, and this one has it read a day-old segment of each partition.
    recordsAt(cluster, places, window.from, READ_UNCOMMITTED, SECOND_CONNECTION),
    readEnds(),
  ]);
  // Asked last, so that a deletion in the meantime shows.
  const lows = await offsetsAt(cluster, places, EARLIEST);
  const logEndOf = finderOf(logEnds);
  return places.map((place, index) => {
    const low = lows[index] ?? 0;
    const high = Math.max(highs[index] ?? 0, low);
    const logEnd = logEndOf(place)?.offset ?? high;
    return {
      topic: place.topic,
      partition: place.partition,
      low,
      high,
      firstIn: offsetOr(firstIn[index], logEnd),
      firstAfter: offsetOr(firstAfter[index], logEnd),
      firstAfterTimestamp: firstAfter[index]?.timestamp ?? -1,
    };
  });
}

/** Where a window lies in one partition. The broker holds `low` up to `high`, so `start` may be gone. */
export interface Extent extends TopicPartition {
  low: number;
  high: number;
  start: number;
  end: number;
  startKnown: boolean;
  endKnown: boolean;
  /** The window's offsets beyond `high`, which an open transaction holds back. */
  heldBack: number;
  /** Whether the record at `end` is dated well past the window, as on a quiet partition, or by a clock that is fast. */
  endsLate: boolean;
}

/** The offsets in the reports of the window before, and of this one, where those were read after their end. */
export interface StoredOffsets {
  previous: PartitionOffsets[];
  own: PartitionOffsets[];
}

// Assumed when the topic's own cannot be read: a 02:00 run needs a little over two hours.
const SHORTEST_RETENTION_MS = 3 * 3_600_000;

export const CLOCK_SKEW_MS = 60_000;

export const heldFrom = ({ start, low, end }: Extent): number => Math.min(Math.max(start, low), end);

export function toOffsets({ topic, partition, low, start, end, startKnown, endKnown }: Extent): PartitionOffsets {
  return { topic, partition, low: String(low), start: String(start), end: String(end), startKnown, endKnown };
}

function storedAt(stored: PartitionOffsets | undefined, side: 'start' | 'end'): number | undefined {
  if (!stored) return undefined;
  const known = stored[`${side}Known`] ?? (stored.low === '0' || Number(stored[side]) > Number(stored.low));
  return known ? Number(stored[side]) : undefined;
}

/** A stored offset stands in only for one that may be gone. A larger one belongs to a topic that was since made anew. */
const ifGone = (offset: number | undefined, firstHeld: number): number | undefined =>
  offset !== undefined && offset <= firstHeld ? offset : undefined;

const isCut = (offset: number, low: number): boolean => low > 0 && offset <= low;

/** Whether retention cannot yet have deleted a message that was written after the window. */
function keepsWhatFollows(window: Window, settings: TopicSettings | undefined, isEmpty: boolean): boolean {
  const { retentionMs = SHORTEST_RETENTION_MS, retentionBytes = 0 } = settings ?? {};
  // A limit on size never empties a partition; where there is no limit at all, someone deleted by hand.
  return Date.now() - window.to < retentionMs && (isEmpty || (retentionBytes === Infinity && retentionMs < Infinity));
}

export function toExtents(
  landmarks: Landmarks[],
  window: Window,
  settings: Map<string, TopicSettings>,
  stored: StoredOffsets,
): Extent[] {
  const [previousOf, ownOf] = [finderOf(stored.previous), finderOf(stored.own)];
  const previousTopics = new Set(stored.previous.map(({ topic }) => topic));

  return landmarks.map((place) => {
    const { topic, partition, low, high, firstIn, firstAfter, firstAfterTimestamp } = place;
    const liveStart = Math.min(firstIn, high);
    const liveEnd = Math.min(firstAfter, high);

    const isCompacted = settings.get(topic)?.compacted;
    const before = previousOf(place);
    const same = ownOf(place);
    const addedSince = !before && previousTopics.has(topic);
    const storedStart = addedSince ? 0 : (storedAt(before, 'end') ?? storedAt(same, 'start'));
    const start = ifGone(storedStart, isCompacted ? liveStart : low);
    const end = ifGone(storedAt(same, 'end'), isCompacted ? liveEnd : low);
    const usesStored = low > 0 || isCompacted;
    const chosenEnd = usesStored ? (end ?? liveEnd) : liveEnd;
    return {
      topic,
      partition,
      low,
      high,
      start: Math.min(usesStored ? (start ?? liveStart) : liveStart, chosenEnd),
      end: chosenEnd,
      heldBack: Math.max(firstAfter - Math.max(firstIn, high), 0),
      endsLate: firstAfterTimestamp > window.to + CLOCK_SKEW_MS,
      startKnown: start !== undefined || !isCut(liveStart, low),
      endKnown:
        !isCut(liveEnd, low) ||
        end !== undefined ||
        start === liveEnd ||
        keepsWhatFollows(window, settings.get(topic), low === high),
    };
  });
}
