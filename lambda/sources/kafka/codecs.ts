import zlib from 'node:zlib';
import { decompress as unzstd } from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';

const XERIAL_MAGIC = Buffer.from('82534e4150505900', 'hex');
const XERIAL_HEADER_BYTES = 16;

/** Java's producer wraps snappy in blocks, which snappyjs does not know; librdkafka does not. */
function unsnappy(bytes: Buffer): Buffer {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.uncompress(bytes);
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; at += 4 + bytes.readUInt32BE(at)) {
    blocks.push(snappy.uncompress(bytes.subarray(at + 4, at + 4 + bytes.readUInt32BE(at))));
  }
  return Buffer.concat(blocks);
}

/**
 * lz4js looks for a block's checksum before the block, so only the blocks are left to it. The other codecs cannot be
 * bundled (lz4-napi), read no frames (lz4-wasm), or must be told the size in advance (@foxglove/wasm-lz4).
 */
function unlz4(bytes: Buffer): Buffer {
  const flags = bytes.readUInt8(4);
  const checksumBytes = flags & 0x10 ? 4 : 0;
  const sizeBytes = flags & 0x08 ? 8 : 0;
  const dictionaryBytes = flags & 0x01 ? 4 : 0;
  const largestBlock = 2 ** (8 + 2 * ((bytes.readUInt8(5) >> 4) & 7));
  let [output, filled] = [Buffer.allocUnsafe(largestBlock), 0];
  for (let at = 7 + sizeBytes + dictionaryBytes; bytes.readUInt32LE(at) !== 0; ) {
    const [isStored, length] = [bytes.readInt32LE(at) < 0, bytes.readInt32LE(at) & 0x7fffffff];
    if (output.length - filled < largestBlock) output = Buffer.concat([output], 2 * output.length);
    filled = isStored
      ? filled + bytes.copy(output, filled, at + 4, at + 4 + length)
      : lz4.decompressBlock(bytes, output, at + 4, length, filled);
    at += 4 + length + checksumBytes;
  }
  return output.subarray(0, filled);
}

// Node has zstd from 22.15.
const nativeUnzstd = (zlib as { zstdDecompressSync?(bytes: Buffer): Buffer }).zstdDecompressSync;

const BY_CODEC_ID: ((bytes: Buffer) => Buffer)[] = [
  (bytes) => bytes,
  (bytes) => zlib.gunzipSync(bytes),
  unsnappy,
  unlz4,
  (bytes) => nativeUnzstd?.(bytes) ?? Buffer.from(unzstd(bytes)),
];

export function decompress(codecId: number, bytes: Buffer): Buffer {
  const codec = BY_CODEC_ID[codecId];
  if (!codec) throw new Error(`a batch has the unknown compression codec ${codecId}`);
  return codec(bytes);
}
