import { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { addAbortSignal } from 'node:stream';
import { text } from 'node:stream/consumers';
import { type ClickHouseClient, ClickHouseLogLevel, createClient, parseError } from '@clickhouse/client';
import type { ClickHouseSource } from '../../config/sources.ts';
import { PATIENCE } from '../patience.ts';
import { tlsOptions } from '../tls.ts';
import { wholeAnswer } from './answer.ts';
import type { Settings } from './settings.ts';

function agentFor(url: URL, { tls }: ClickHouseSource): HttpAgent {
  const keepAlive = { keepAlive: true, keepAliveMsecs: PATIENCE.checkEvery };
  if (url.protocol === 'http:' && !tls) return new HttpAgent(keepAlive);
  return new HttpsAgent({ ...keepAlive, ...tlsOptions(tls || { verify: true }) });
}

/** It connects on first use. */
export function clientFor(source: ClickHouseSource): ClickHouseClient {
  const url = new URL(source.url);
  return createClient({
    url: url.origin,
    username: source.user ?? (decodeURIComponent(url.username) || 'default'),
    password: source.password ?? decodeURIComponent(url.password),
    database: source.database ?? (decodeURIComponent(url.pathname.slice(1)) || undefined),
    application: 'tieout',
    http_agent: agentFor(url, source),
    // Silence is judged by its own watch, which comes first.
    request_timeout: 2 * PATIENCE.silence,
    log: { level: ClickHouseLogLevel.OFF },
  });
}

export async function* send(
  client: ClickHouseClient,
  query: string,
  settings: Settings,
  { id, signal }: { id?: string; signal?: AbortSignal } = {},
): AsyncGenerator<Buffer> {
  const request = { query, query_id: id, clickhouse_settings: settings, abort_signal: signal };
  const answer = await client.exec({ ...request, ignore_error_response: true });
  // The client lets go of the signal once the answer has begun.
  yield* wholeAnswer({ ...answer, stream: signal ? addAbortSignal(signal, answer.stream) : answer.stream });
}

/** With these, a statement's answer is fit for `rowsOf`, and an error in it comes with a status of its own. */
export const AS_JSON: Settings = { default_format: 'JSON', wait_end_of_query: '1' };

export async function rowsOf<Row>(answer: AsyncIterable<Buffer>): Promise<Row[]> {
  const body = await text(answer);
  let parsed: { data?: Row[]; exception?: string };
  try {
    parsed = JSON.parse(body);
  } catch {
    throw new Error("the answer is not whole, or not ClickHouse's; check that the URL names its HTTP port");
  }
  if (parsed.exception !== undefined || !parsed.data) throw parseError(parsed.exception ?? 'the answer holds no rows');
  return parsed.data;
}
