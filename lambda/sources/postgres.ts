import { DateTime } from 'luxon';
import pg from 'pg';
import type { DatabaseSource } from '../core/config/sources.ts';
import { isoInstant, type Window } from '../core/window.ts';
import {
  CONNECT_TIMEOUT_MS,
  type Column,
  type Dialect,
  FLOAT_PLACES,
  type Row,
  type SqlSession,
  WALL_CLOCK_FORMAT,
} from './sql/session.ts';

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

function toColumn({ dataTypeID }: pg.FieldDef): Column {
  const typeName = Object.entries(pg.types.builtins).find(([, id]) => id === dataTypeID)?.[0] ?? `OID ${dataTypeID}`;
  return { kind: KINDS[typeName] ?? 'other', typeName, scale: 0, nullable: true };
}

function postgresDialect(zone: string): Dialect {
  return {
    quote: pg.escapeIdentifier,
    timeLiteral: (kind, epochMs) =>
      kind === 'instant'
        ? `TIMESTAMPTZ '${isoInstant(epochMs)}'`
        : `TIMESTAMP '${DateTime.fromMillis(epochMs, { zone }).toFormat(WALL_CLOCK_FORMAT)}'`,
    dateLiteral: (date) => `DATE '${date}'`,
    summable: (expression, { kind }) =>
      kind === 'float' ? `ROUND(${expression}::text::numeric, ${FLOAT_PLACES})` : `${expression}::numeric`,
    asText: (expression) => `${expression}::text`,
    isTrue: (expression) => `COALESCE(${expression}::int, 0) <> 0`,
    inOperator: 'IN',
    descending: 'DESC NULLS LAST',
  };
}

async function connectWith(url: URL, ssl: pg.ClientConfig['ssl']): Promise<pg.Client> {
  const client = new pg.Client({ connectionString: url.href, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, ssl });
  // A broken connection also fails the statement in flight, which is where it is reported.
  client.on('error', () => {});
  await client.connect();
  return client;
}

/** Like psql, uses TLS when it is offered, unless the URL says what it wants. */
async function connect(source: DatabaseSource): Promise<pg.Client> {
  const url = new URL(source.url);
  // pg lets a URL override its other options, so the login goes into the URL.
  if (source.user !== undefined) url.username = encodeURIComponent(source.user);
  if (source.password !== undefined) url.password = encodeURIComponent(source.password);
  if (['allow', 'prefer'].includes(url.searchParams.get('sslmode') ?? '')) url.searchParams.delete('sslmode');
  if ([...url.searchParams.keys()].some((name) => name.startsWith('ssl'))) return connectWith(url, undefined);
  try {
    return await connectWith(url, { rejectUnauthorized: false });
  } catch (error) {
    if (!String(error).includes('does not support SSL')) throw error;
    return connectWith(url, false);
  }
}

export async function openPostgres(source: DatabaseSource, window: Window): Promise<SqlSession> {
  const zone = source.timezone ?? window.timezone;
  const client = await connect(source);
  // The extended protocol takes one statement, so a configured expression cannot end the read-only transaction.
  const send = (text: string): Promise<pg.QueryResult<Row>> =>
    client.query({ text, queryMode: 'extended' } as pg.QueryConfig);
  return {
    dialect: postgresDialect(zone),
    setUp: ['BEGIN READ ONLY', `SET LOCAL TIME ZONE ${pg.escapeLiteral(zone)}`],
    describe: async (select) => (await send(`${select} LIMIT 0`)).fields.map(toColumn),
    query: async (sql) => (await send(sql)).rows,
    close: () => client.end(),
  };
}
