import { DateTime } from 'luxon';
import mysql, { type Connection, type FieldPacket } from 'mysql2/promise';
import type { DatabaseSource } from '../core/config/sources.ts';
import type { Window } from '../core/window.ts';
import {
  CONNECT_TIMEOUT_MS,
  type Column,
  type Dialect,
  FLOAT_PLACES,
  type Row,
  type SqlSession,
  WALL_CLOCK_FORMAT,
} from './sql/session.ts';

const NOT_NULL_FLAG = 1;

const KINDS: [RegExp, Column['kind']][] = [
  [/^TIMESTAMP$/, 'instant'],
  [/^DATETIME$/, 'wallClock'],
  [/^(NEW)?DATE$/, 'date'],
  [/^(TINY|SHORT|INT24|LONG|LONGLONG|(NEW)?DECIMAL)$/, 'exact'],
  [/^(FLOAT|DOUBLE)$/, 'float'],
];

function toColumn({ columnType = -1, decimals, flags }: FieldPacket): Column {
  const typeName = (mysql.Types as unknown as Record<number, string>)[columnType] ?? 'unknown';
  const kind = KINDS.find(([pattern]) => pattern.test(typeName))?.[1] ?? 'other';
  return { kind, typeName, scale: kind === 'exact' ? decimals : 0, nullable: (Number(flags) & NOT_NULL_FLAG) === 0 };
}

/** A TIMESTAMP is compared in the session's zone; a DATETIME as it is written, in the source's. */
function mysqlDialect(sessionZone: string, sourceZone: string): Dialect {
  return {
    quote: (identifier) => mysql.escapeId(identifier, true),
    timeLiteral: (kind, epochMs) => {
      const zone = kind === 'instant' ? sessionZone : sourceZone;
      return `TIMESTAMP '${DateTime.fromMillis(epochMs, { zone }).toFormat(WALL_CLOCK_FORMAT)}'`;
    },
    dateLiteral: (date) => `DATE '${date}'`,
    summable: (expression, { kind }) =>
      kind === 'float' ? `CAST(CAST(${expression} AS CHAR) AS DECIMAL(65, ${FLOAT_PLACES}))` : expression,
    asText: (expression) => `CAST(${expression} AS CHAR)`,
    isTrue: (expression) => `${expression} IS TRUE`,
    inOperator: 'IN',
    descending: 'DESC',
  };
}

/** Like the mysql client, uses TLS when it is offered: a stock MySQL 8 takes no first login without it. */
async function connect(source: DatabaseSource): Promise<Connection> {
  const url = new URL(source.url);
  const options = {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || 3306),
    user: source.user ?? decodeURIComponent(url.username),
    password: source.password ?? decodeURIComponent(url.password),
    database: decodeURIComponent(url.pathname.slice(1)),
    connectTimeout: CONNECT_TIMEOUT_MS,
  };
  try {
    return await mysql.createConnection({ ...options, ssl: { rejectUnauthorized: false } });
  } catch (error) {
    if ((error as { code?: string }).code !== 'HANDSHAKE_NO_SSL_SUPPORT') throw error;
    return mysql.createConnection(options);
  }
}

export async function openMysql(source: DatabaseSource, window: Window): Promise<SqlSession> {
  const sourceZone = source.timezone ?? window.timezone;
  // Many servers have no zone tables, so the session takes a fixed offset.
  const offset = DateTime.fromMillis(window.from, { zone: sourceZone }).toFormat('ZZ');
  const connection = await connect(source);
  // A broken connection also fails the statement in flight, which is where it is reported.
  connection.on('error', () => {});
  return {
    dialect: mysqlDialect(`UTC${offset}`, sourceZone),
    setUp: [`SET time_zone = '${offset}'`, 'START TRANSACTION READ ONLY'],
    describe: async (select) => (await connection.query(`${select} LIMIT 0`))[1].map(toColumn),
    query: async (sql) => (await connection.query(sql))[0] as Row[],
    close: () => connection.end(),
  };
}
