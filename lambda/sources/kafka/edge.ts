// Where a window's edge lies in a log whose timestamps are out of order.
import { beyondNoise } from '../../model/count.ts';
import type { Window } from '../../model/window.ts';
import type { RecordView } from './batches.ts';
import type { Cluster } from './connect.ts';
import type { Extent } from './extents.ts';
import { type Budget, type Run, readRuns } from './runs.ts';
import type { Tally } from './tally.ts';

/** A window has ended once this many more records were dated after it than before its end. */
export const CONVINCING_LEAD = 5000;
// A shorter lead is a stray record or two, however quiet the partition.
const SHORTEST_RIVAL_LEAD = 10;
const [GLANCE_OFFSETS, GLANCE_BYTES] = [32, 4096];

/** Finds the offset that leaves the fewest records on the wrong side of an instant. A cut is the tally up to its `offsets`. */
export class Edge {
  private readonly instant: number;
  private peak = 0;
  private rival: { cut: Tally; peak: number } | undefined;
  cut: Tally | undefined;
  /** Records dated at or after the instant, less those before it, since the best cut so far. */
  lead = 0;

  constructor(instant: number) {
    this.instant = instant;
  }

  see({ offset, timestamp }: RecordView, before: Tally): void {
    if (timestamp >= this.instant) {
      if (this.lead++ === 0) this.cut = { ...before, offsets: offset };
      if (this.lead > this.peak) this.peak = this.lead;
    } else if (this.lead > 0 && --this.lead === 0) {
      if (this.cut && this.peak > (this.rival?.peak ?? 0)) this.rival = { cut: this.cut, peak: this.peak };
      [this.cut, this.peak] = [undefined, 0];
    }
  }

  /** An earlier cut that long stood. A backfill after the true edge and a fast clock before it leave the same log. */
  rivalCut(messages: number): Tally | undefined {
    const { cut, peak = 0 } = this.rival ?? {};
    return peak >= SHORTEST_RIVAL_LEAD && beyondNoise(peak, messages) ? cut : undefined;
  }
}

/**
 * For each partition, the last offset at which the window is seen to go on. A burst from a fast clock can look like
 * its end, so this glances past that at doubling distances. Undefined when the budget ran out.
 */
export async function lastSightings(
  cluster: Cluster,
  extents: Extent[],
  window: Window,
  budget: Budget,
): Promise<number[] | undefined> {
  const sightings = extents.map(() => 0);
  const runs = extents.flatMap(({ topic, partition, low, high, end }, index) => {
    const glances: Run[] = [];
    for (let distance = CONVINCING_LEAD; end >= low && end + distance + GLANCE_OFFSETS <= high; distance *= 2) {
      const [from, to] = [end + distance, end + distance + GLANCE_OFFSETS];
      let inWindow = 0;
      const see = ({ offset, timestamp }: RecordView): void => {
        if (offset < from || offset >= to || timestamp < window.from || timestamp >= window.to) return;
        if (++inWindow > GLANCE_OFFSETS / 2) sightings[index] = offset;
      };
      glances.push({ topic, partition, from, to, take: (batch) => batch.eachRecord(see) });
    }
    return glances;
  });
  return (await readRuns(cluster, runs, { chunkBytes: GLANCE_BYTES }, budget)) ? sightings : undefined;
}
