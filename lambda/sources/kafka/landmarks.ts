import type { Window } from '../../model/window.ts';
import type { Cluster } from './connect.ts';
import {
  EARLIEST,
  type Found,
  finderOf,
  LATEST,
  offsetsAt,
  type Place,
  READ_UNCOMMITTED,
  recordsAt,
  SECOND_CONNECTION,
} from './requests.ts';

/** What the broker says of one partition. It holds `low` up to `high`, the last stable offset. */
export interface Landmarks extends Place {
  low: number;
  high: number;
  /** Of the first record in and after the window, committed or not; the log's end where there is none. */
  firstIn: number;
  firstAfter: number;
  firstAfterTimestamp: number;
}

const offsetOr = (found: Found | undefined, logEnd: number): number =>
  found && found.offset >= 0 ? found.offset : logEnd;

async function readEnds(
  cluster: Cluster,
  places: Place[],
  window: Window,
): Promise<{ firstAfter: Found[]; logEnds: Found[]; highs: number[] }> {
  const firstAfter = await recordsAt(cluster, places, window.to, READ_UNCOMMITTED);
  const unended = places.filter((_, index) => firstAfter[index]?.offset === -1);
  const logEnds = await recordsAt(cluster, unended, LATEST, READ_UNCOMMITTED);
  // Asked after those, so that a message written in the meantime does not look held back.
  return { firstAfter, logEnds, highs: await offsetsAt(cluster, places, LATEST) };
}

export async function readLandmarks(cluster: Cluster, places: Place[], window: Window): Promise<Landmarks[]> {
  const [firstIn, { firstAfter, logEnds, highs }] = await Promise.all([
    // A broker answers a connection's requests in turn, and this one has it read a day-old segment of each partition.
    recordsAt(cluster, places, window.from, READ_UNCOMMITTED, SECOND_CONNECTION),
    readEnds(cluster, places, window),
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
