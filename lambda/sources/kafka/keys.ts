import type { KafkaStage } from '../../model/pipeline.ts';
import type { RecordView } from './batches.ts';
import { eachLine } from './tally.ts';

/** The row is the record's bytes from `start` to `end`. `key` is undefined for a row that does not hold it. */
export type KeyVisitor = (key: string | undefined, record: RecordView, start: number, end: number) => void;

interface Field {
  inKey: boolean;
  path: string[];
}

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

const normalPart = (part: string): string => (part.length === 36 && UUID.test(part) ? part.toLowerCase() : part);

const withPart = (joined: string | undefined, part: string): string =>
  joined === undefined ? normalPart(part) : `${joined}\0${normalPart(part)}`;

/** One text for a key's parts, alike for a message and for a database's row. */
export const joinKey = (parts: string[]): string => parts.reduce(withPart, undefined) ?? '';

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function follow(value: unknown, path: string[]): unknown {
  let inner = value;
  for (const name of path) inner = (inner as Record<string, unknown> | undefined)?.[name];
  return inner;
}

function fieldOf(text: string, parsed: unknown, path: string[]): string | undefined {
  const value = follow(parsed, path);
  if (typeof value === 'number' && !Number.isSafeInteger(value)) {
    // JSON.parse has rounded it, so the text is read again with its numbers quoted.
    return String(
      follow(parse(text.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`))), path),
    );
  }
  return value === undefined || typeof value === 'object' ? undefined : String(value);
}

function partOfOwnKey({ bytes, keyStart, keyLength }: RecordView, path: string[]): string | undefined {
  const own = bytes.toString('utf8', keyStart, keyStart + Math.max(keyLength, 0));
  if (path.length > 0) return fieldOf(own, parse(own), path);
  // Binary keys that are no UTF-8 would all decode alike.
  return own.includes('\ufffd') ? bytes.toString('hex', keyStart, keyStart + keyLength) : own || undefined;
}

function toField(entry: string): Field {
  const [first, ...rest] = entry.split('.');
  const namesItsSide = first === 'key' || first === 'value';
  return { inKey: first === 'key', path: namesItsSide ? rest : entry.split('.') };
}

/** Gives each of a message's rows its key, as `kafka.key` describes it. It runs for every message, so it allocates little. */
export function keyReader({ key = [], rowsPerMessage }: KafkaStage): (record: RecordView, visit: KeyVisitor) => void {
  const fields = key.map(toField);
  const readsValue = fields.some(({ inKey }) => !inKey);

  const keyOf = (record: RecordView, start: number, end: number): string | undefined => {
    const text = readsValue ? record.bytes.toString('utf8', start, end) : '';
    const parsed = readsValue ? parse(text) : undefined;
    let joined: string | undefined;
    for (const { inKey, path } of fields) {
      const part = inKey ? partOfOwnKey(record, path) : fieldOf(text, parsed, path);
      if (part === undefined) return undefined;
      joined = withPart(joined, part);
    }
    return joined;
  };

  if (rowsPerMessage === 'lines')
    return (record, visit) => eachLine(record, (start, end) => visit(keyOf(record, start, end), record, start, end));
  return (record, visit) => {
    const end = record.valueStart + record.valueLength;
    visit(keyOf(record, record.valueStart, end), record, record.valueStart, end);
  };
}
