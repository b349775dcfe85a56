import * as z from 'zod';
import { PLACEHOLDER_FORMS, placeholdersIn } from './placeholders.ts';
import { listOf, section, text, timezone } from './values.ts';

export interface DatabaseSource {
  type: 'mysql' | 'postgres';
  url: string;
  user?: string;
  password?: string;
  timezone?: string;
}

export interface ClickHouseSource {
  type: 'clickhouse';
  url: string;
  database?: string;
  user?: string;
  password?: string;
  cluster?: string;
}

export interface KafkaSource {
  type: 'kafka';
  brokers: string[];
}

export type Source = DatabaseSource | ClickHouseSource | KafkaSource;

/** A value with placeholders is tested again once they are filled. */
function fillable(accepted: string, test: (value: string) => boolean = Boolean): z.ZodString {
  const passes = (value: string): boolean => placeholdersIn(value).length > 0 || test(value);
  return text(`${accepted}; it may hold ${PLACEHOLDER_FORMS}`, passes);
}

function url(scheme: RegExp, accepted: string, { parameters } = { parameters: false }): z.ZodString {
  return fillable(accepted, (value) => {
    if (!scheme.test(value) || !URL.canParse(value)) return false;
    if (/%(?![\da-f]{2})/i.test(value)) return false;
    const { hostname, search, hash, pathname } = new URL(value);
    // A "#" or a late "@" is a password that was not escaped, and would be misread as a host.
    return hostname !== '' && hash === '' && !pathname.includes('@') && (parameters || search === '');
  });
}

const isBroker = (value: string): boolean => /^[\w.-]+:\d+$/.test(value) && URL.canParse(`tcp://${value}`);

const PASSWORD = `text, or ${PLACEHOLDER_FORMS}`;
const login = { user: fillable('a user name').optional(), password: z.string(PASSWORD).optional() };
const database = { ...login, timezone: timezone.optional() };

export const sourceSchema: z.ZodType<Source> = z.discriminatedUnion(
  'type',
  [
    section({
      type: z.literal('mysql'),
      url: url(/^mysql:\/\//i, 'mysql://user@host:port/database, without parameters'),
      ...database,
    }),
    section({
      type: z.literal('postgres'),
      url: url(/^postgres(ql)?:\/\//i, 'postgres://user@host:port/database', { parameters: true }),
      ...database,
    }),
    section({
      type: z.literal('clickhouse'),
      url: url(/^https?:\/\//i, 'http://host:port or https://host:port, without parameters'),
      database: fillable('a database name').optional(),
      ...login,
      cluster: fillable('a cluster name').optional(),
    }),
    section({ type: z.literal('kafka'), brokers: listOf(fillable('host:port', isBroker)) }),
  ],
  'a source whose type is mysql, postgres, clickhouse or kafka',
);

/** Applies `change` to each text of a source. */
export function mapSourceTexts(source: Source, change: (text: string) => string): unknown {
  const entries = Object.entries(source).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    entries.map(([key, value]) => [key, Array.isArray(value) ? value.map(change) : change(value)]),
  );
}
