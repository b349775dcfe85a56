import type { KafkaSource } from '../../config/sources.ts';
import type { KeyLookup } from '../../model/report.ts';
import { withCluster } from './connect.ts';
import { toExtents } from './extents.ts';
import { joinKey, keyReader } from './keys.ts';
import { readLandmarks } from './landmarks.ts';
import { partitionsOf } from './requests.ts';
import { readScan, type ScanRequest } from './scan.ts';

const SHAPES_FROM_FIRST = 1000;

/** Tells 1234 from order-1234 or {"id":1234}, but not from 5678. */
const shapeOf = (key: string): string => key.replace(/[\p{L}\p{N}]+/gu, 'a');

/** Looks for the keys among the window's committed messages, and keeps nothing but the count. */
export function lookUpKeys(
  source: KafkaSource,
  request: ScanRequest,
  keys: string[][],
  deadline: AbortSignal,
): Promise<KeyLookup> {
  const unseen = new Set(keys.map(joinKey));
  const sought = unseen.size;
  const eachKey = keyReader(request.stage);
  const shapes = new Set<string>();
  let [keyed, keyless] = [0, 0];
  const visitKey = (key: string | undefined): void => {
    if (key === undefined) keyless++;
    else if (keyed++ < SHAPES_FROM_FIRST || unseen.has(key)) shapes.add(shapeOf(key));
    unseen.delete(key ?? '');
  };

  return withCluster(source, deadline, async (cluster) => {
    const places = await partitionsOf(cluster, request.stage.topics);
    const landmarks = await readLandmarks(cluster, places, request.window);
    const extents = toExtents(landmarks, request.window, new Map(), { previous: [], own: [] });
    const scan = await readScan(cluster, extents, {
      ...request,
      visitorOf: () => (record) => eachKey(record, visitKey),
    });
    const doubts: [boolean, string][] = [
      [!scan, 'kafka.budget ran out before every message was read'],
      [keyless > 0, 'some messages do not hold kafka.key'],
      [
        keyed > 0 && ![...unseen].some((key) => shapes.has(shapeOf(key))),
        "the messages' keys are not written like the business's",
      ],
    ];
    const inconclusive = unseen.size > 0 ? doubts.find(([applies]) => applies)?.[1] : undefined;
    return { sought, found: sought - unseen.size, ...(inconclusive && { inconclusive }) };
  });
}
