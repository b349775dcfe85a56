// A transaction that hangs stops every sink that waits for commits, and hides its backlog behind the last stable offset.
import type { Window } from '../../model/window.ts';
import type { Cluster } from './connect.ts';
import { readLandmarks } from './landmarks.ts';
import { LATEST, type Place, READ_UNCOMMITTED, recordsAt } from './requests.ts';
import { type Run, readRuns } from './runs.ts';

/** The window's offsets `from` up to `to` wait behind an open transaction. */
export interface Blocked extends Place {
  from: number;
  to: number;
  logEnd: number;
}

/** Only where other producers' messages wait: the transaction's own are no rows until it commits. */
export async function blockedPartitions(cluster: Cluster, places: Place[], window: Window): Promise<Blocked[]> {
  const held = (await readLandmarks(cluster, places, window)).filter(
    ({ firstIn, firstAfter, high }) => firstAfter > Math.max(firstIn, high),
  );
  const producers = held.map(() => new Set<string>());
  const runs = held.flatMap(({ topic, partition, high, firstAfter }, index) =>
    [high, firstAfter - 1].map(
      (from): Run => ({
        topic,
        partition,
        from,
        to: from + 1,
        take: ({ producer }) => producers[index]?.add(producer),
      }),
    ),
  );
  await readRuns(
    cluster,
    runs,
    { chunkBytes: 1024, isolation: READ_UNCOMMITTED },
    { bytes: Infinity, timeMs: Infinity },
  );
  const blocked = held.filter((_, index) => producers[index]?.size === 2);
  const logEnds = await recordsAt(cluster, blocked, LATEST, READ_UNCOMMITTED);
  return blocked.map(({ topic, partition, firstIn, firstAfter, high }, index) => ({
    topic,
    partition,
    from: Math.max(firstIn, high),
    to: firstAfter,
    logEnd: logEnds[index]?.offset ?? firstAfter,
  }));
}
