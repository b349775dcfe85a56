// kafkajs's own decoding is slow, holds every record, and lets some aborted ones through; so records stay bytes here.
import Decoder from 'kafkajs/src/protocol/decoder.js';
import protocolErrors from 'kafkajs/src/protocol/error.js';
import fetchRequest from 'kafkajs/src/protocol/requests/fetch/v11/request.js';
import type { Cluster } from './connect.ts';
import { askLeaders, byTopic, READ_COMMITTED, type TopicPartition } from './requests.ts';

interface Wanted extends TopicPartition {
  fetchOffset: number;
  maxBytes: number;
}

export interface Fetched extends TopicPartition {
  /** Whole batches, and perhaps the start of one more. */
  records: Buffer;
  aborted: { producerId: string; firstOffset: number }[];
}

const BYTES_IN_FLIGHT = 8 * 2 ** 20;

function check(code: number): void {
  if (code === 0) return;
  const error = protocolErrors.createErrorFromCode(code);
  // Retention has moved under the reader, which must start again from fresh offsets.
  if (error.type === 'OFFSET_OUT_OF_RANGE') error.retriable = true;
  throw error;
}

function decode(payload: Buffer): { clientSideThrottleTime: number; fetched: Fetched[] } {
  const decoder = new Decoder(payload);
  const clientSideThrottleTime = decoder.readInt32();
  check(decoder.readInt16());
  const [sessionId, threeOffsets, preferredReplica] = [4, 24, 4];
  decoder.forward(sessionId);
  const fetched = decoder.readArray(() => {
    const topic = decoder.readString();
    return decoder.readArray(() => {
      const partition = decoder.readInt32();
      check(decoder.readInt16());
      decoder.forward(threeOffsets);
      const aborted = decoder.readArray(() => ({
        producerId: decoder.readInt64().toString(),
        firstOffset: Number(decoder.readInt64().toString()),
      }));
      decoder.forward(preferredReplica);
      return { topic, partition, aborted, records: decoder.readBytes() ?? Buffer.alloc(0) };
    });
  });
  return { clientSideThrottleTime, fetched: fetched.flat() };
}

/** Reads at given offsets, outside any consumer group. A partition may be left out of the answer, or be empty in it. */
export function fetchRecords(
  cluster: Cluster,
  wanted: Wanted[],
  isolationLevel: number = READ_COMMITTED,
): Promise<Fetched[]> {
  return askLeaders(cluster, wanted, async (broker, share, brokers) => {
    const request = fetchRequest({
      replicaId: -1,
      isolationLevel,
      maxWaitTime: 500,
      minBytes: 1,
      maxBytes: Math.ceil(BYTES_IN_FLIGHT / brokers),
      topics: byTopic(share),
    });
    return (await broker.connectionPool.send({ request, response: { decode, parse: (decoded) => decoded } })).fetched;
  });
}
