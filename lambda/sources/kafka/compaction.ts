import type { KafkaEvidence } from '../../model/evidence.ts';
import type { Cluster } from './connect.ts';
import type { Extent } from './extents.ts';
import { type Budget, type Run, readRuns } from './runs.ts';

/** A search by time finds only survivors, so a window whose first messages were compacted seems to start late. */
export async function startsAfterGap(cluster: Cluster, extents: Extent[], budget: Budget): Promise<boolean> {
  const unseen = new Set(extents.filter(({ start, low }) => start > low));
  const runs = [...unseen].map((extent): Run => {
    const { topic, partition, start } = extent;
    return {
      topic,
      partition,
      from: start - 1,
      to: start,
      take: (batch) => batch.eachRecord(({ offset }) => offset === start - 1 && unseen.delete(extent)),
    };
  });
  await readRuns(cluster, runs, { chunkBytes: 1024 }, budget);
  return unseen.size > 0;
}

/** The count can still pass when it matches, but a surplus over it proves nothing; nor, unread, does a shortfall. */
export function allowForCompaction(evidence: KafkaEvidence): KafkaEvidence {
  const low = evidence.method === 'offsets' ? 0 : (evidence.bounds?.low ?? evidence.rows);
  return { ...evidence, bounds: { low, high: null }, notes: [...evidence.notes, { code: 'start-compacted' }] };
}
