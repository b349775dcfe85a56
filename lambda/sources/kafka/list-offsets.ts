// ListOffsets v2. kafkajs allocates several buffers and big integers for each partition, which costs more than the broker's answer.
import type { Connection } from 'kafkajs/src/cluster/index.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import protocolErrors from 'kafkajs/src/protocol/error.js';

export interface Found {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
}

type Topics = { topic: string; partitions: { partition: number }[] }[];

const [ASKED_BYTES, ANSWERED_BYTES] = [12, 22];

function encode(topics: Topics, timestamp: number, isolation: number): Buffer {
  const head = Buffer.alloc(9);
  const noReplica = -1;
  head.writeInt32BE(topics.length, head.writeInt8(isolation, head.writeInt32BE(noReplica)));
  const time = BigInt(timestamp);
  const bodies = topics.map(({ topic, partitions }) => {
    const body = Buffer.alloc(6 + Buffer.byteLength(topic) + partitions.length * ASKED_BYTES);
    let at = body.writeInt16BE(Buffer.byteLength(topic));
    at = body.writeInt32BE(partitions.length, at + body.write(topic, at));
    for (const { partition } of partitions) at = body.writeBigInt64BE(time, body.writeInt32BE(partition, at));
    return body;
  });
  return Buffer.concat([head, ...bodies]);
}

function decode(bytes: Buffer): { clientSideThrottleTime: number; found: Found[] } {
  const int64 = (at: number): number => bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
  const found: Found[] = [];
  for (let topics = bytes.readInt32BE(4), at = 8; topics > 0; topics--) {
    const nameEnd = at + 2 + bytes.readInt16BE(at);
    const topic = bytes.toString('utf8', at + 2, nameEnd);
    at = nameEnd + 4;
    for (let left = bytes.readInt32BE(nameEnd); left > 0; left--, at += ANSWERED_BYTES) {
      const code = bytes.readInt16BE(at + 4);
      if (code !== 0) throw protocolErrors.createErrorFromCode(code);
      found.push({ topic, partition: bytes.readInt32BE(at), timestamp: int64(at + 6), offset: int64(at + 14) });
    }
  }
  // In this version the broker itself delays a throttled answer.
  return { clientSideThrottleTime: 0, found };
}

export async function listOffsets(
  connection: Connection,
  topics: Topics,
  timestamp: number,
  isolation: number,
): Promise<Found[]> {
  const body = new Encoder().writeBuffer(encode(topics, timestamp, isolation));
  const request = { apiKey: 2, apiVersion: 2, apiName: 'ListOffsets', encode: async () => body };
  return (await connection.send({ request, response: { decode, parse: (decoded) => decoded } })).found;
}
