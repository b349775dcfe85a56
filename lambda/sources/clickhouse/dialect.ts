import type { NumberFormat } from '../../model/cells.ts';
import { nameParts } from '../sql/names.ts';
import {
  type Column,
  type Dialect,
  FLOAT_PLACES,
  type Row,
  type StreamedCell,
  type TableList,
  type TimeSpelling,
} from '../sql/session.ts';

const KINDS: [RegExp, Column['kind']][] = [
  [/^DateTime/, 'instant'],
  [/^Date(32)?\b/, 'date'],
  [/^(U?Int\d|Decimal)/, 'exact'],
  [/^Bool/, 'boolean'],
  [/^B?Float/, 'float'],
];

export const stringLiteral = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

export const instantLiteral = (epochMs: number): string => `fromUnixTimestamp64Milli(toInt64(${epochMs}))`;

/** RowBinary names no types, so the statement itself fixes whether a cell may be NULL. */
const cell = (sql: string, column?: Column): StreamedCell =>
  column && !column.nullable ? { sql: `assumeNotNull(${sql})`, isNeverNull: true } : { sql: `toNullable(${sql})` };

function streamed(expression: string, column?: Column): StreamedCell {
  // toString would cut a FixedString's trailing zeros, which in a number or a binary UUID are data.
  if (column?.traits?.padding) return cell(`concat(${expression}, '')`, column);
  return cell(`toString(${column?.kind === 'boolean' ? `toUInt8(${expression})` : expression})`, column);
}

/** With more places, most values would not fit the numbers that are quick to pack. */
const MOST_BINARY_PLACES = 8;

/** Printing a decimal costs the server more than all the rest of a row. */
function streamedNumber(expression: string, column: Column): (StreamedCell & NumberFormat) | undefined {
  const { kind, scale, typeName } = column;
  const digits = /\bU?Int(8|16|32)\b|\bInt64\b/.test(typeName) ? 0 : Number(/Decimal\((\d+)/.exec(typeName)?.[1]);
  if (kind !== 'exact' || !(digits <= 38) || scale > MOST_BINARY_PLACES) return undefined;
  const width = digits <= 18 ? 8 : 16;
  const sql = digits === 0 ? `toInt64(${expression})` : `toDecimal${width * 8}(${expression}, ${scale})`;
  return { ...cell(sql, column), width, binary: { width, scale } };
}

function streamedTime(expression: string, column: Column): ReturnType<Dialect['streamedTime']> {
  if (column.kind === 'date') return { ...streamed(expression, column), unitsPerSecond: 1 };
  const [count, unitsPerSecond] = column.typeName.includes('DateTime64')
    ? ['toUnixTimestamp64Micro', 1e6]
    : ['toUnixTimestamp', 1];
  return { ...cell(`toFloat64(${count}(${expression}))`, column), width: 8, unitsPerSecond, isBinary: true };
}

/** A float cast directly is truncated: 19.99 becomes 19.98. */
const floatAsDecimal = (expression: string): string => `toDecimal256OrNull(toString(${expression}), 18)`;

/** Narrower sums wrap silently. */
function summable(expression: string, { kind, scale, typeName }: Column): string {
  if (kind === 'float') return `round(${floatAsDecimal(expression)}, ${FLOAT_PLACES})`;
  // ClickHouse sums up to 18 digits in 38, which no table is long enough to fill.
  if (Number(/Decimal\((\d+)/.exec(typeName)?.[1]) <= 18) return expression;
  return /Int(8|16|32|64)\b/.test(typeName)
    ? `toDecimal128(${expression}, 0)`
    : `toDecimal256(${expression}, ${scale})`;
}

export const dialect: Dialect = {
  quote: (identifier) => `\`${identifier.replace(/[`\\]/g, '\\$&')}\``,
  timeLiteral: (_, epochMs) => instantLiteral(epochMs),
  dateLiteral: (date) => `toDate('${date}')`,
  summable,
  unsummable: (expression) => `if(${floatAsDecimal(expression)} IS NULL, toString(${expression}), NULL)`,
  asText: (expression) => `toString(${expression})`,
  streamed,
  streamedNumber,
  streamedTime,
  identity: (expression) => expression,
  isTrue: (expression) => `ifNull(${expression}, 0) != 0`,
  // A Distributed table refuses a plain IN over itself.
  inOperator: 'GLOBAL IN',
  descending: 'DESC NULLS LAST',
};

export const tableList: TableList = {
  select: (nameIsLike) => `SELECT database AS owner, name, toString(database = currentDatabase()) AS is_default,
toString(NOT match(engine, 'View$|Queue$|^(Kafka|RabbitMQ|NATS|Null|Merge|Buffer|Alias|Dictionary)$')) AS is_table,
concat(database, '.', name) AS id,
arrayStringConcat(extractGroups(engine_full, ${stringLiteral("^Distributed[(]'[^']*', '([^']*)', '([^']*)'")}), '.') AS shows
FROM system.tables WHERE ${nameIsLike('name')}`,
  literal: stringLiteral,
};

export function parsedTime(expression: string, spelling: TimeSpelling, zone: string): string {
  if (spelling === 'date') return `toDateOrNull(toString(${expression}))`;
  return `parseDateTime64BestEffortOrNull(toString(${expression}), 6, ${stringLiteral(zone)})`;
}

export function toColumn({ type }: Row): Column {
  const typeName = type ?? 'unknown';
  const inner = typeName.replace(/^(Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )+/, '');
  return {
    kind: KINDS.find(([pattern]) => pattern.test(inner))?.[1] ?? 'other',
    typeName,
    scale: Number(/^Decimal\(\d+, (\d+)\)/.exec(inner)?.[1] ?? 0),
    nullable: typeName.includes('Nullable'),
    isCompound:
      /^(Array|Map|Tuple|Nested|AggregateFunction|Variant|Dynamic|Point|Ring|\w*Polygon|\w*LineString)\b/.test(inner),
    traits: {
      isInteger: /^U?Int\d/.test(inner),
      isUuid: inner.startsWith('UUID'),
      ...(inner.startsWith('FixedString') && { padding: 'zeros', width: Number(/\d+/.exec(inner)) }),
    },
  };
}

/** The SQL for a name's database, and its table part. */
export function splitTableName(name: string): { database: string; table: string } {
  const parts = nameParts(name);
  const database = parts.length > 1 ? parts.shift() : undefined;
  return { database: database === undefined ? 'currentDatabase()' : stringLiteral(database), table: parts.join('.') };
}

/** Of a system table's rows, those of the named table. `column` holds a table's name there. */
export function ofTable(name: string, column = 'name'): string {
  const { database, table } = splitTableName(name);
  return `database = ${database} AND ${column} = ${stringLiteral(table)}`;
}
