import * as z from 'zod';
import { fillable, password, sasl, tls, user } from './login.ts';
import { timezone } from './timezone.ts';
import { asKeyword, listOf, objectTo, section } from './values.ts';

function isUrl(value: string, parameters: boolean): boolean {
  if (!URL.canParse(value) || /%(?![\da-f]{2})/i.test(value)) return false;
  const { hostname, search, hash, pathname } = new URL(value);
  // A "#" or a late "@" is a password that was not escaped, and would be misread as a host.
  return hostname !== '' && hash === '' && !/^[^=]*@/.test(pathname + search) && (parameters || search === '');
}

function url(scheme: RegExp, form: string, { parameters } = { parameters: false }): z.ZodString {
  const accepted = `${form}, with a password that holds symbols given as password`;
  return fillable(accepted, (value) => scheme.test(value) && isUrl(value, parameters));
}

const isBroker = (value: string): boolean => /^[\w.-]+:\d+$/.test(value) && URL.canParse(`tcp://${value}`);

const login = { user, password, tls };
// Here `tls: false` refuses TLS; without the key it is used, unverified, when the server offers it.
const database = { ...login, timezone: timezone.optional() };

const sourceByType = z.discriminatedUnion(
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
    section({ type: z.literal('kafka'), brokers: listOf(fillable('host:port', isBroker)), tls, sasl }),
  ],
  'a source whose type is mysql, postgres, clickhouse or kafka',
);

export type Source = z.output<typeof sourceByType>;
export type DatabaseSource = Extract<Source, { type: 'mysql' | 'postgres' }>;
export type ClickHouseSource = Extract<Source, { type: 'clickhouse' }>;
export type KafkaSource = Extract<Source, { type: 'kafka' }>;

function settleTls(source: Source, context: z.RefinementCtx): Source {
  if (source.type === 'kafka') {
    if (source.sasl?.mechanism !== 'aws-iam') return source;
    if (source.tls === false) objectTo(context, 'tls', 'is off, while aws-iam needs it', 'true, or no tls');
    return { ...source, tls: source.tls ?? { verify: true } };
  }
  if (source.tls && /^http:/i.test(source.url))
    objectTo(context, 'tls', 'is asked for, while the url starts with http://', 'an https:// url, or no tls');
  if (source.tls === false && /^https:/i.test(source.url))
    objectTo(context, 'tls', 'is off, while the url starts with https://', 'an http:// url, or no tls');
  if (source.tls !== undefined && /[?&]ssl\w*=/.test(source.url))
    objectTo(context, 'tls', 'stands beside ssl parameters in the url', 'one of the two');
  return source;
}

function withTypeAsKeyword(value: unknown): unknown {
  return value instanceof Object && 'type' in value ? { ...value, type: asKeyword(value.type) } : value;
}

/** It also accepts what it returns, since a source is parsed again once its placeholders are filled. */
export const sourceSchema: z.ZodType<Source> = z.preprocess(withTypeAsKeyword, sourceByType.transform(settleTls));

/** Applies `change` to each text of a source, however deeply it is nested. */
export function mapSourceTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapSourceTexts(item, change));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapSourceTexts(item, change)]));
}
