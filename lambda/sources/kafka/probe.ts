// A small look that can only confirm that offsets are messages, or cast doubt on that.

import { describeError } from '../../model/errors.ts';
import type { KafkaEvidence } from '../../model/evidence.ts';
import type { KafkaStage } from '../../model/pipeline.ts';
import type { Window } from '../../model/window.ts';
import type { Cluster } from './connect.ts';
import { fromOffsets, irregularity, misplaced } from './estimate.ts';
import { type Extent, heldFrom } from './extents.ts';
import { readSample } from './sample.ts';

export interface ProbeRequest {
  stage: KafkaStage;
  window: Window;
  /** Whether the latest report that could tell found every offset to be a message. */
  wasPlain?: boolean;
}

export function isAllDeleted(extents: Extent[]): boolean {
  const filled = extents.filter(({ start, end }) => start < end);
  return filled.length > 0 && filled.every((extent) => heldFrom(extent) === extent.end);
}

const whatFollows = (extent: Extent): Extent => ({ ...extent, start: extent.end, end: extent.high, endsLate: false });

export async function probe(cluster: Cluster, extents: Extent[], request: ProbeRequest): Promise<KafkaEvidence> {
  const { stage, window, wasPlain } = request;
  const isGone = isAllDeleted(extents);
  try {
    const sample = await readSample(cluster, isGone ? extents.map(whatFollows) : extents, {
      window,
      stage,
      size: 'probe',
      budget: { bytes: Infinity, timeMs: Infinity },
    });
    const sampled = sample?.tallies.reduce((sum, { offsets }) => sum + offsets, 0) ?? 0;
    const unseen = isGone && sampled === 0 && !wasPlain ? ({ code: 'all-deleted' } as const) : undefined;
    const counted = fromOffsets(extents, stage, unseen ?? (sample && irregularity(sample)));
    const evidence = sample?.misplaced && !isGone ? misplaced(counted) : counted;
    return {
      ...evidence,
      method: 'probe',
      approximateBytes: Math.round(((sample?.bytes ?? 0) / (sampled || 1)) * evidence.messages),
    };
  } catch (error) {
    if ((error as { retriable?: boolean }).retriable) throw error;
    return fromOffsets(extents, stage, { code: 'messages-unread', failure: describeError(error) });
  }
}
