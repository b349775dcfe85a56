import { DateTime } from 'luxon';
import mysql, { type Connection, type FieldPacket } from 'mysql2/promise';
import type { DatabaseSource } from '../../config/sources.ts';
import type { Window } from '../../model/window.ts';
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
import { connectMysql } from './connect.ts';
import { watchMysqlReplica } from './freshness.ts';
import { streamMysql } from './stream.ts';

const NOT_NULL_FLAG = 1;
const ZEROFILL_FLAG = 64;
const BINARY_CHARSET = 63;
/** The fewest that a division gives in our sessions. */
const QUOTIENT_PLACES = 4;

const KINDS: [RegExp, Column['kind']][] = [
  [/^TIMESTAMP$/, 'instant'],
  [/^DATETIME$/, 'wallClock'],
  [/^(NEW)?DATE$/, 'date'],
  [/^(TINY|SHORT|INT24|LONG|LONGLONG|(NEW)?DECIMAL)$/, 'exact'],
  [/^(FLOAT|DOUBLE)$/, 'float'],
  [/^BIT$/, 'boolean'],
];

/** The protocol's names, where a user would write another. */
const SQL_NAMES: Record<string, string> = {
  TINY: 'TINYINT',
  SHORT: 'SMALLINT',
  INT24: 'MEDIUMINT',
  LONG: 'INT',
  LONGLONG: 'BIGINT',
  NEWDECIMAL: 'DECIMAL',
  STRING: 'CHAR',
  VAR_STRING: 'VARCHAR',
};

function traitsOf(typeName: string, { flags, characterSet, columnLength }: FieldPacket): Column['traits'] {
  const isBinary = characterSet === BINARY_CHARSET && /STRING|BLOB/.test(typeName);
  const isInteger = /^LONG(LONG)?$/.test(typeName) && (Number(flags) & ZEROFILL_FLAG) === 0;
  const width = isBinary ? columnLength : undefined;
  return { isInteger, isBinary, width, ...(typeName === 'STRING' && { padding: isBinary ? 'zeros' : 'spaces' }) };
}

function toColumn(field: FieldPacket): Column {
  const { columnType = -1, decimals, flags } = field;
  const typeName = (mysql.Types as unknown as Record<number, string>)[columnType] ?? 'unknown';
  const kind = KINDS.find(([pattern]) => pattern.test(typeName))?.[1] ?? 'other';
  return {
    kind,
    typeName: SQL_NAMES[typeName] ?? typeName,
    scale: kind === 'exact' ? decimals : 0,
    nullable: (Number(flags) & NOT_NULL_FLAG) === 0,
    isCompound: /^(GEOMETRY|VECTOR)$/.test(typeName),
    traits: traitsOf(typeName, field),
  };
}

/**
 * A FLOAT of 1234.567 widens to 1234.567017, and prints with only six digits. This is the shortest decimal that reads back
 * as the same FLOAT, which is how ClickHouse and PostgreSQL print theirs. Nine digits always do.
 */
function shortestDecimal(float: string): string {
  const withDigits = (digits: number): string => `ROUND(${float}, ${digits - 1} - FLOOR(LOG10(ABS(${float}) + 1e-30)))`;
  const tries = [6, 7, 8].map(withDigits).map((rounded) => `WHEN CAST(${rounded} AS FLOAT) THEN ${rounded}`);
  return `CASE ${float} ${tries.join(' ')} ELSE ${withDigits(9)} END`;
}

function summable(expression: string, { kind, typeName, scale }: Column): string {
  // A quotient holds more places than it shows, and SUM would add those too: the rows would not add up to their total.
  if (kind !== 'float') return scale >= QUOTIENT_PLACES ? `ROUND(${expression}, ${scale})` : expression;
  return `CAST(${typeName === 'FLOAT' ? shortestDecimal(expression) : expression} AS DECIMAL(65, ${FLOAT_PLACES}))`;
}

function parsedTime(expression: string, spelling: TimeSpelling): string {
  if (spelling === 'date') return `CAST(${expression} AS DATE)`;
  return `CAST(${spelling === 'instant' ? `REPLACE(${expression}, 'Z', '+00:00')` : expression} AS DATETIME(6))`;
}

/** BETWEEN reads the column once, which takes a third off a scan. MySQL knows no time finer than a microsecond. */
function between(time: string, zone: string, from: number, to: number): string {
  const end = DateTime.fromMillis(to, { zone }).setZone('utc', { keepLocalTime: true });
  const last = wallClockLiteral(end.toMillis() - 1, 'utc').replace(/'$/, "999'");
  return `${time} BETWEEN ${wallClockLiteral(from, zone)} AND ${last}`;
}

/** A TIMESTAMP is compared in the session's zone; a DATETIME as it is written, in the source's. */
function mysqlDialect(sessionZone: string, sourceZone: string): Dialect {
  return {
    quote: (identifier) => mysql.escapeId(identifier, true),
    timeLiteral: (kind, epochMs) => wallClockLiteral(epochMs, kind === 'instant' ? sessionZone : sourceZone),
    dateLiteral: (date) => `DATE '${date}'`,
    within(time, kind, from, to) {
      if (kind === 'wallClock') return between(time, sourceZone, from, to);
      // In a named zone, the microsecond before a bound may come twice, or never.
      return kind === 'instant' && sessionZone !== sourceZone ? between(time, sessionZone, from, to) : undefined;
    },
    summable,
    asText: (expression) => `CAST(${expression} AS CHAR)`,
    streamed: (expression, column) => ({ sql: column?.kind === 'boolean' ? `${expression} + 0` : expression }),
    streamedNumber: (expression, { typeName }) =>
      typeName === 'FLOAT' ? { sql: shortestDecimal(expression) } : undefined,
    streamedTime: (expression, { kind }) => ({
      sql: kind === 'instant' ? `UNIX_TIMESTAMP(${expression})` : expression,
      unitsPerSecond: 1,
    }),
    identity: (expression, { kind }) => (kind === 'other' ? `CAST(${expression} AS BINARY)` : expression),
    isTrue: (expression) => `${expression} IS TRUE`,
    inOperator: 'IN',
    descending: 'DESC',
  };
}

const tableList: TableList = {
  select: (
    nameIsLike,
  ) => `SELECT TABLE_SCHEMA AS owner, TABLE_NAME AS name, IF(TABLE_TYPE LIKE '%VIEW', '0', '1') AS is_table,
IF(CAST(TABLE_SCHEMA AS BINARY) = DATABASE(), '1', '0') AS is_default FROM information_schema.TABLES WHERE ${nameIsLike('TABLE_NAME')}`,
  literal: (text) => mysql.escape(text),
};

async function knowsZone(connection: Connection, zone: string): Promise<boolean> {
  const [rows] = await connection.query("SELECT CONVERT_TZ(NOW(), '+00:00', ?) AS converted", [zone]);
  return (rows as Row[])[0]?.converted !== null;
}

export async function openMysql(source: DatabaseSource, window: Window): Promise<SqlSession> {
  const sourceZone = source.timezone ?? window.timezone;
  const { connection, isMariadb, close } = await connectMysql(source);

  // Many servers have no zone tables, so the session takes a fixed offset unless the clocks change in the window.
  const offsetAt = (instant: number): string => DateTime.fromMillis(instant, { zone: sourceZone }).toFormat('ZZ');
  const offset = offsetAt(window.from);
  const clocksChange = offset !== offsetAt(window.to);
  // Only a whole day takes the named zone: in it, a bound inside the repeated hour would be ambiguous.
  const named = clocksChange && window.date !== null && (await knowsZone(connection, sourceZone));
  return {
    dialect: mysqlDialect(named ? sourceZone : `UTC${offset}`, sourceZone),
    tableList,
    setUp: [
      `SET time_zone = ${mysql.escape(named ? sourceZone : offset)}`,
      // Under READ COMMITTED, which many servers default to, each statement would take a snapshot of its own.
      'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ',
      'START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY',
    ],
    sumsSlowly: true,
    timezone: source.timezone,
    fixedOffset: clocksChange && !named ? offset : undefined,
    parsedTime,
    watchReplicas: () => watchMysqlReplica(connection, isMariadb),
    describe: async (select) => (await connection.query(`${select} LIMIT 0`))[1].map(toColumn),
    query: async (sql) => (await connection.query(sql))[0] as Row[],
    stream: (sql, cells, sink) => streamMysql(connection, sql, cells.length, sink),
    close,
  };
}
