import pg from 'pg';
import type { DatabaseSource } from '../../config/sources.ts';
import { isoInstant, type Window } from '../../model/window.ts';
import {
  type Column,
  type Dialect,
  FLOAT_PLACES,
  type Row,
  type SqlSession,
  type TableList,
  type TimeSpelling,
  wallClockLiteral,
} from '../sql/session.ts';
import { connectPostgres } from './connect.ts';
import { watchStandby } from './freshness.ts';
import { streamPostgres } from './stream.ts';

const KINDS: Record<string, Column['kind']> = {
  TIMESTAMPTZ: 'instant',
  TIMESTAMP: 'wallClock',
  DATE: 'date',
  INT2: 'exact',
  INT4: 'exact',
  INT8: 'exact',
  NUMERIC: 'exact',
  MONEY: 'exact',
  BOOL: 'boolean',
  FLOAT4: 'float',
  FLOAT8: 'float',
};

const TRAITS: Record<string, Column['traits']> = {
  INT4: { isInteger: true },
  INT8: { isInteger: true },
  UUID: { isUuid: true },
  BYTEA: { isBinary: true },
  BPCHAR: { padding: 'spaces' },
};

// A database's or a role's defaults can set any of these so that an answer changes without an error. With row_security
// off, a policy that would hide rows is an error instead, unless the URL's own options turn it on. The last setting,
// which not every platform has, makes the server end a statement whose client has gone.
// All last for the transaction only, since behind a pooler the backend then serves someone else.
const WHOLE_ANSWERS = `SELECT count(set_config(name, wanted, true)) FROM pg_settings JOIN (VALUES ('row_security', 'off'),
  ('gin_fuzzy_search_limit', '0'), ('extra_float_digits', '1'), ('transform_null_equals', 'off'), ('array_nulls', 'on'),
  ('standard_conforming_strings', 'on'), ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('bytea_output', 'hex'),
  ('client_encoding', 'UTF8'), ('client_connection_check_interval', CASE WHEN version() ~ 'linux' THEN '1000' ELSE '0' END)
) AS whole (name, wanted) USING (name) WHERE NOT (name = 'row_security' AND source = 'client')`;

function streamed(expression: string, column?: Column): string {
  if (column?.traits?.isBinary) return expression;
  return column?.kind === 'boolean' ? `${expression}::int::text` : `${expression}::text`;
}

function parsedTime(expression: string, spelling: TimeSpelling, blank: string): string {
  const text = `NULLIF(${expression}::text, '${blank}')`;
  if (spelling === 'digits') return `to_timestamp(${text}, 'YYYYMMDDHH24MISS')::timestamp`;
  return `${text}::${{ date: 'date', wallClock: 'timestamp', instant: 'timestamptz' }[spelling]}`;
}

function toColumn({ dataTypeID }: pg.FieldDef): Column {
  const typeName = Object.entries(pg.types.builtins).find(([, id]) => id === dataTypeID)?.[0] ?? `OID ${dataTypeID}`;
  return { kind: KINDS[typeName] ?? 'other', typeName, scale: 0, nullable: true, traits: TRAITS[typeName] };
}

function postgresDialect(zone: string): Dialect {
  return {
    quote: pg.escapeIdentifier,
    timeLiteral: (kind, epochMs) =>
      kind === 'instant' ? `TIMESTAMPTZ '${isoInstant(epochMs)}'` : wallClockLiteral(epochMs, zone),
    dateLiteral: (date) => `DATE '${date}'`,
    summable: (expression, { kind }) =>
      kind === 'float' ? `ROUND(${expression}::text::numeric, ${FLOAT_PLACES})` : `${expression}::numeric`,
    asText: (expression) => `${expression}::text`,
    streamed: (expression, column) => ({ sql: streamed(expression, column) }),
    streamedNumber: (expression, { typeName }) =>
      typeName === 'MONEY' ? { sql: `${expression}::numeric::text` } : undefined,
    // Unlike a date-time's text, its epoch does not depend on DateStyle.
    streamedTime: (expression, { kind }) => ({
      sql:
        kind === 'date'
          ? `COALESCE(to_char(${expression}, 'YYYY-MM-DD'), ${expression}::text)`
          : `date_part('epoch', ${expression})::text`,
      unitsPerSecond: 1,
    }),
    identity: (expression, { kind }) => (kind === 'other' ? `${expression}::text COLLATE "C"` : expression),
    isTrue: (expression) => `COALESCE(${expression}::int, 0) <> 0`,
    inOperator: 'IN',
    descending: 'DESC NULLS LAST',
  };
}

const tableList: TableList = {
  select: (
    nameIsLike,
  ) => `SELECT nspname AS owner, relname AS name, pg_table_is_visible(own.oid)::int::text AS is_default,
(relkind IN ('r', 'p', 'f'))::int::text AS is_table, own.oid::text AS id,
(WITH RECURSIVE up (id) AS (SELECT own.oid UNION SELECT inhparent FROM pg_inherits JOIN up ON inhrelid = id)
  SELECT string_agg(id::text, ',') FROM up WHERE id <> own.oid) AS ancestors
FROM pg_class own JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND (${nameIsLike('relname')})`,
  literal: pg.escapeLiteral,
};

export async function openPostgres(source: DatabaseSource, window: Window): Promise<SqlSession> {
  const zone = source.timezone ?? window.timezone;
  const { client, isStandby, close } = await connectPostgres(source);
  // The extended protocol takes one statement, so a configured expression cannot end the read-only transaction.
  const send = (text: string): Promise<pg.QueryResult<Row>> =>
    client.query({ text, queryMode: 'extended' } as pg.QueryConfig);
  return {
    dialect: postgresDialect(zone),
    tableList,
    setUp: [
      'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
      `SET LOCAL TIME ZONE ${pg.escapeLiteral(zone)}`,
      WHOLE_ANSWERS,
    ],
    timezone: source.timezone,
    parsedTime,
    watchReplicas: () => (isStandby ? watchStandby(client) : async () => ({ stale: [] })),
    describe: async (select) => (await send(`${select} LIMIT 0`)).fields.map(toColumn),
    query: async (sql) => (await send(sql)).rows,
    stream: (sql, cells, sink) => streamPostgres(client, sql, cells.length, sink),
    close,
  };
}
