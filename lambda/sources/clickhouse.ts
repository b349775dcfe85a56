import { ClickHouseError, ClickHouseLogLevel, type ClickHouseSettings, createClient } from '@clickhouse/client';
import type { ClickHouseSource } from '../core/config/sources.ts';
import { nameParts, quoteTable } from './sql/names.ts';
import { type Column, type Dialect, FLOAT_PLACES, type Relation, type Row, type SqlSession } from './sql/session.ts';

// An idle managed service can take most of a minute to wake.
const FIRST_ANSWER_TIMEOUT_MS = 60_000;
const QUERY_TIMEOUT_MS = 3_600_000;
const ILLEGAL_FINAL = '181';

// A profile that changes one of these gets a partial answer without an error. They are the server's defaults, so
// a readonly=1 user may send them, and is refused by name when the profile differs.
const WHOLE_ANSWERS: ClickHouseSettings = {
  wait_end_of_query: 1,
  final: 0,
  limit: '0',
  offset: '0',
  skip_unavailable_shards: 0,
  read_overflow_mode: 'throw',
  result_overflow_mode: 'throw',
  timeout_overflow_mode: 'throw',
  group_by_overflow_mode: 'throw',
  sort_overflow_mode: 'throw',
  set_overflow_mode: 'throw',
};

const COLLAPSING_ENGINE = /Replacing|Summing|Aggregating|Collapsing|Coalescing|Graphite/;
const FORWARDING_ENGINE = /^(Distributed|MaterializedView|Merge|Buffer|Alias)$/;

const KINDS: [RegExp, Column['kind']][] = [
  [/^DateTime/, 'instant'],
  [/^Date(32)?\b/, 'date'],
  [/^(U?Int\d|Decimal)/, 'exact'],
  [/^B?Float/, 'float'],
];

export const stringLiteral = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

export const instantLiteral = (epochMs: number): string => `fromUnixTimestamp64Milli(toInt64(${epochMs}))`;

const dialect: Dialect = {
  quote: (identifier) => `\`${identifier.replace(/[`\\]/g, '\\$&')}\``,
  timeLiteral: (_, epochMs) => instantLiteral(epochMs),
  dateLiteral: (date) => `toDate('${date}')`,
  // Narrower sums wrap silently, and a float cast directly is truncated: 19.99 becomes 19.98.
  summable: (expression, { kind, scale }) =>
    kind === 'float'
      ? `round(toDecimal256(toString(${expression}), 18), ${FLOAT_PLACES})`
      : `toDecimal256(${expression}, ${scale})`,
  asText: (expression) => `toString(${expression})`,
  isTrue: (expression) => `ifNull(${expression}, 0) != 0`,
  // A Distributed table refuses a plain IN over itself.
  inOperator: 'GLOBAL IN',
  descending: 'DESC NULLS LAST',
};

function toColumn({ type }: Row): Column {
  const typeName = type ?? 'unknown';
  const inner = typeName.replace(/^(Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )+/, '');
  return {
    kind: KINDS.find(([pattern]) => pattern.test(inner))?.[1] ?? 'other',
    typeName,
    scale: Number(/^Decimal\(\d+, (\d+)\)/.exec(inner)?.[1] ?? 0),
    nullable: typeName.includes('Nullable'),
  };
}

/** The SQL for a name's database, and its table part. */
export function splitTableName(name: string): { database: string; table: string } {
  const parts = nameParts(name);
  const database = parts.length > 1 ? parts.shift() : undefined;
  return { database: database === undefined ? 'currentDatabase()' : stringLiteral(database), table: parts.join('.') };
}

async function inspect(name: string, query: SqlSession['query']): Promise<Relation> {
  const { database, table } = splitTableName(name);
  const [found] = await query(
    `SELECT engine FROM system.tables WHERE database = ${database} AND name = ${stringLiteral(table)}`,
  );
  if (!found?.engine) throw new Error(`${name} is not in system.tables, so whether it needs FINAL is unknown`);
  const plain = { merged: quoteTable(name, dialect), collapsesRows: false };
  const final = { merged: `${plain.merged} FINAL`, collapsesRows: true };
  if (COLLAPSING_ENGINE.test(found.engine)) return final;
  if (!FORWARDING_ENGINE.test(found.engine)) return plain;
  try {
    // Only the table behind it knows whether it has FINAL.
    await query(`SELECT 1 FROM ${final.merged} WHERE 0`);
    return final;
  } catch (error) {
    if (error instanceof ClickHouseError && error.code === ILLEGAL_FINAL) return plain;
    throw error;
  }
}

export async function openClickHouse(source: ClickHouseSource): Promise<SqlSession> {
  const url = new URL(source.url);
  const client = createClient({
    url: url.origin,
    username: source.user ?? (decodeURIComponent(url.username) || 'default'),
    password: source.password ?? decodeURIComponent(url.password),
    database: source.database ?? (decodeURIComponent(url.pathname.slice(1)) || undefined),
    application: 'tieout',
    request_timeout: QUERY_TIMEOUT_MS,
    clickhouse_settings: WHOLE_ANSWERS,
    log: { level: ClickHouseLogLevel.OFF },
  });
  const query = async (sql: string, abort_signal?: AbortSignal): Promise<Row[]> => {
    const result = await client.query({ query: sql, format: 'JSON', abort_signal });
    // Some versions report a failure inside a successful response.
    const { data, exception } = (await result.json<Row>()) as { data: Row[]; exception?: string };
    if (exception) throw new Error(exception);
    return data;
  };

  const patience = AbortSignal.timeout(FIRST_ANSWER_TIMEOUT_MS);
  try {
    await query('SELECT 1', patience);
  } catch (error) {
    await client.close();
    throw patience.aborted ? new Error(`no answer within ${FIRST_ANSWER_TIMEOUT_MS / 1000} s`) : error;
  }
  return {
    dialect,
    setUp: [],
    describe: async (select) => (await query(`DESCRIBE (${select})`)).map(toColumn),
    query,
    inspect: (name) => inspect(name, query),
    close: () => client.close(),
  };
}
