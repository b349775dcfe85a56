import pg from 'pg';
import type { DatabaseSource } from '../../config/sources.ts';
import { PATIENCE } from '../patience.ts';
import { loadTls, tlsOptions } from '../tls.ts';
import { within } from '../waiting.ts';

type Wish = 'off' | 'ifOffered' | 'unverified' | 'verified';

const WISHES: [RegExp, Wish][] = [
  [/^(disable|false|0)$/i, 'off'],
  [/^(allow|prefer)$/i, 'ifOffered'],
  [/^no-verify$/i, 'unverified'],
  [/^(require|verify-ca|verify-full|true|1)$/i, 'verified'],
];
const TLS_PARAMETERS = ['sslmode', 'ssl', 'sslrootcert', 'sslcert', 'sslkey', 'uselibpqcompat'];

function wishOf(parameters: URLSearchParams): Wish {
  const mode = parameters.get('sslmode') ?? parameters.get('ssl');
  if (mode === null) return [...parameters.keys()].some((name) => name.startsWith('ssl')) ? 'verified' : 'ifOffered';
  const wish = WISHES.find(([pattern]) => pattern.test(mode))?.[1];
  if (wish) return wish;
  throw new Error(
    `sslmode is "${mode}"; accepted: disable, allow, prefer, require, verify-ca, verify-full or no-verify`,
  );
}

/** What the URL asks for, as a `tls` setting. Undefined is TLS if it is offered. */
function tlsIn(parameters: URLSearchParams): DatabaseSource['tls'] {
  const wish = wishOf(parameters);
  if (wish === 'ifOffered') return undefined;
  if (wish === 'off') return false;
  const [ca, cert, key] = ['sslrootcert', 'sslcert', 'sslkey'].map((name) => parameters.get(name) ?? undefined);
  // Like psql, it finds a URL's files from the working directory.
  return loadTls({ verify: wish === 'verified', ca: ca === 'system' ? undefined : ca, cert, key }, '.');
}

export function drop(client: pg.Client, error?: Error): void {
  client.connection.stream.destroy(error);
}

async function logInWith(url: URL, ssl: pg.ClientConfig['ssl']): Promise<pg.Client> {
  const client = new pg.Client({
    connectionString: url.href,
    ssl,
    fallback_application_name: 'tieout',
    keepAlive: true,
    keepAliveInitialDelayMillis: PATIENCE.checkEvery,
  });
  // A broken connection also fails the statement in flight, which is where it is reported.
  client.on('error', () => {});
  try {
    await within(PATIENCE.connect, client.connect());
    return client;
  } catch (error) {
    drop(client);
    throw error;
  }
}

/** Like psql, uses TLS when it is offered, unless the source says what it wants. */
export async function logIn(source: DatabaseSource): Promise<pg.Client> {
  const url = new URL(source.url);
  const tls = source.tls ?? tlsIn(url.searchParams);
  // pg lets a URL override its other options, so TLS comes out of the URL and the login goes into it.
  for (const name of TLS_PARAMETERS) url.searchParams.delete(name);
  if (source.user !== undefined) url.username = encodeURIComponent(source.user);
  if (source.password !== undefined) url.password = encodeURIComponent(source.password);
  if (tls !== undefined) return logInWith(url, tls && tlsOptions(tls));
  try {
    return await logInWith(url, { rejectUnauthorized: false });
  } catch (error) {
    if (!String(error).includes('does not support SSL')) throw error;
    return logInWith(url, false);
  }
}
