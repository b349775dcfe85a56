import { parse as parseLosslessly } from 'lossless-json';
import { joinKey, type KeySpeller, keySpeller } from '../../keys/text.ts';
import type { KafkaStage } from '../../model/pipeline.ts';
import type { RecordView } from './batches.ts';
import { eachLine } from './tally.ts';

/** The row is the record's bytes from `start` to `end`. `key` is undefined for a row that does not hold it. */
export type KeyVisitor = (key: string | undefined, record: RecordView, start: number, end: number) => void;

interface Field {
  inKey: boolean;
  path: string[];
  spell: KeySpeller;
}

const parseNumbersAsText = (text: string): unknown =>
  parseLosslessly(text, null, { parseNumber: String, onDuplicateKey: ({ newValue }) => newValue });

function parse(text: string, parser: (text: string) => unknown = JSON.parse): unknown {
  try {
    return parser(text);
  } catch {
    return undefined;
  }
}

function follow(value: unknown, path: string[]): unknown {
  let inner = value;
  for (const name of path) inner = (inner as Record<string, unknown> | undefined)?.[name];
  return inner;
}

function fieldOf(text: string, parsed: unknown, { path, spell }: Field): string | undefined {
  let value = follow(parsed, path);
  // JSON.parse is three times as fast, but has rounded this one.
  if (typeof value === 'number' && !Number.isSafeInteger(value)) value = follow(parse(text, parseNumbersAsText), path);
  return value === undefined || typeof value === 'object' ? undefined : spell(String(value));
}

function partOfOwnKey({ bytes, keyStart, keyLength }: RecordView, field: Field): string | undefined {
  if (keyLength <= 0) return undefined;
  if (field.path.length === 0) return field.spell({ bytes, start: keyStart, end: keyStart + keyLength });
  const text = bytes.toString('utf8', keyStart, keyStart + keyLength);
  return fieldOf(text, parse(text), field);
}

function toField(entry: string, spell: KeySpeller = keySpeller([], 'UTC')): Field {
  const [first, ...rest] = entry.split('.');
  const namesItsSide = first === 'key' || first === 'value';
  return { inKey: first === 'key', path: namesItsSide ? rest : entry.split('.'), spell };
}

/** Gives each of a message's rows its key, as `kafka.key` describes it. It runs for every message, so it allocates little. */
export function keyReader(
  { key = [], rowsPerMessage }: KafkaStage,
  spellers: KeySpeller[] = [],
): (record: RecordView, visit: KeyVisitor) => void {
  const fields = key.map((entry, part) => toField(entry, spellers[part]));
  const readsValue = fields.some(({ inKey }) => !inKey);

  const keyOf = (record: RecordView, start: number, end: number): string | undefined => {
    const text = readsValue ? record.bytes.toString('utf8', start, end) : '';
    const parsed = readsValue ? parse(text) : undefined;
    let joined: string | undefined;
    for (const field of fields) {
      const part = field.inKey ? partOfOwnKey(record, field) : fieldOf(text, parsed, field);
      if (part === undefined) return undefined;
      joined = joined === undefined ? part : joinKey([joined, part]);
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
