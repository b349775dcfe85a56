import type { KafkaSource } from '../../config/sources.ts';
import type { KafkaEvidence } from '../../model/evidence.ts';
import { allowForCompaction, startsAfterGap } from './compaction.ts';
import { type Cluster, withCluster } from './connect.ts';
import { allowForDoubtfulEdges, allowForOpenTransaction, fromOffsets, fromTallies, misplaced } from './estimate.ts';
import { type Extent, type StoredOffsets, toExtents } from './extents.ts';
import { type KeyVisitor, keyReader } from './keys.ts';
import { readLandmarks } from './landmarks.ts';
import { isAllDeleted, type ProbeRequest, probe } from './probe.ts';
import { RepeatCounter } from './repeats.ts';
import { committedOffsets, partitionsOf, type TopicSettings, topicSettings } from './requests.ts';
import type { Budget } from './runs.ts';
import { readSample } from './sample.ts';
import { readScan, type ScanRequest } from './scan.ts';

export interface CountRequest extends ProbeRequest {
  stored: StoredOffsets;
  method: NonNullable<KafkaEvidence['method']>;
  budget: Budget;
  /** Whether a key is legitimately written again, so that only the same value is a repeat. */
  keysAreRewritten: boolean;
  /** Counts only what the sink's group has committed. */
  consumedOnly?: boolean;
}

async function sample(cluster: Cluster, extents: Extent[], request: CountRequest): Promise<KafkaEvidence | undefined> {
  const read = await readSample(cluster, extents, { ...request, size: 'sample' });
  if (!read) return undefined;
  const evidence = { ...fromTallies(extents, request.stage, read), method: request.method };
  return read.misplaced ? misplaced(evidence) : evidence;
}

async function scan(
  cluster: Cluster,
  extents: Extent[],
  settings: Map<string, TopicSettings>,
  request: CountRequest,
): Promise<KafkaEvidence | undefined> {
  const { stage, keysAreRewritten } = request;
  const repeats = stage.key && new RepeatCounter();
  const eachKey = keyReader(stage);
  let keylessRows = 0;
  const visitorOf: ScanRequest['visitorOf'] = (topic) => {
    const comparesValues = keysAreRewritten || settings.get(topic)?.compacted;
    const countKey: KeyVisitor = (key, { bytes }, start, end) => {
      if (key === undefined) keylessRows++;
      else repeats?.add(topic, key, comparesValues ? bytes.toString('latin1', start, end) : '');
    };
    return (record) => eachKey(record, countKey);
  };
  try {
    const read = await readScan(cluster, extents, { ...request, visitorOf: repeats && visitorOf });
    if (!read) return undefined;
    const { tally, rowsByTimestamp } = read;
    const rowsEach = stage.rowsPerMessage === 'lines' ? 1 : stage.rowsPerMessage;
    const evidence = fromTallies(read.extents, stage, {
      tallies: [tally],
      transactional: tally.markers + tally.abortedMessages > 0,
    });
    return {
      ...allowForDoubtfulEdges(evidence, read.doubt),
      method: 'scan',
      ...(rowsByTimestamp !== tally.rows && { rowsByTimestamp: evidence.rows + rowsByTimestamp - tally.rows }),
      ...(repeats && { repeatedRows: (await repeats.count()) * rowsEach, keylessRows: keylessRows * rowsEach }),
    };
  } finally {
    repeats?.close();
  }
}

async function consumedPart(cluster: Cluster, extents: Extent[], group: string): Promise<Extent[]> {
  const commits = await committedOffsets(cluster, group, extents);
  return extents.map((extent, index) => {
    const limit = Math.max(commits[index] ?? 0, extent.start);
    return { ...extent, end: Math.min(extent.end, limit), high: Math.min(extent.high, limit), heldBack: 0 };
  });
}

async function countExtents(
  cluster: Cluster,
  extents: Extent[],
  settings: Map<string, TopicSettings>,
  request: CountRequest,
): Promise<KafkaEvidence | undefined> {
  const { stage, method } = request;
  const compacted = extents.filter(({ topic }) => settings.get(topic)?.compacted ?? method !== 'offsets');
  if (method === 'offsets')
    return compacted.length > 0 ? allowForCompaction(fromOffsets(extents, stage)) : fromOffsets(extents, stage);
  if (method === 'probe' || isAllDeleted(extents)) return probe(cluster, extents, request);
  const startIsGone = await startsAfterGap(cluster, compacted, request.budget);
  const evidence = await (method === 'sample'
    ? sample(cluster, extents, request)
    : scan(cluster, extents, settings, request));
  return evidence && startIsGone ? allowForCompaction(evidence) : evidence;
}

/** Undefined when the budget ran out first. */
export function countRows(
  source: KafkaSource,
  request: CountRequest,
  deadline: AbortSignal,
): Promise<KafkaEvidence | undefined> {
  const { stage, window, stored, consumedOnly } = request;
  return withCluster(source, deadline, async (cluster) => {
    const places = await partitionsOf(cluster, stage.topics);
    const [landmarks, settings] = await Promise.all([
      readLandmarks(cluster, places, window),
      topicSettings(cluster, places),
    ]);
    const whole = toExtents(landmarks, window, settings, stored);
    const extents = consumedOnly && stage.group ? await consumedPart(cluster, whole, stage.group) : whole;
    const evidence = await countExtents(cluster, extents, settings, request);
    return evidence && allowForOpenTransaction(evidence, extents, stage);
  });
}
