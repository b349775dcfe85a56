import { Agent as HttpAgent, type IncomingHttpHeaders } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { addAbortSignal, type Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { type ClickHouseClient, ClickHouseLogLevel, createClient, parseError } from '@clickhouse/client';
import type { ClickHouseSource } from '../../config/sources.ts';
import { PassingError } from '../../model/errors.ts';
import { tlsOptions } from '../tls.ts';
import { PATIENCE } from '../waiting.ts';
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

// ClickHouse sends its status before its rows, so a later error can only be written after them.

interface Answer {
  stream: Readable;
  response_headers: IncomingHttpHeaders;
  http_status_code?: number;
}

// Twice the longest error that a server writes there.
const TAIL_BYTES = 32_768;
const ERROR_START = /Code: \d+\. DB::\w*Exception: /;
// The version ends the error's text. A JSON or XML format closes its brackets after it.
const ERROR_END = /\(version \d[^\n]*\n?(\s|[\]}]|<\/\w+>)*$/;
const PASSING_STATUSES = [408, 429, 502, 503, 504];

/** The error, if one ends the answer. A server that announces a tag marks its errors with it, except inside JSON and XML. */
function errorIn(tail: string, headers: IncomingHttpHeaders): Error | undefined {
  const tag = headers['x-clickhouse-exception-tag'];
  const marked = tag === undefined ? -1 : tail.indexOf(`__exception__\r\n${tag}`);
  if (marked >= 0) return parseError(tail.slice(marked));
  if (tag !== undefined && !/json|xml/i.test(String(headers['x-clickhouse-format'] ?? 'JSON'))) return undefined;
  const start = tail.search(ERROR_START);
  return start >= 0 && ERROR_END.test(tail.slice(start)) ? parseError(tail.slice(start)) : undefined;
}

async function refusalIn({ stream, response_headers: headers, http_status_code: status = 0 }: Answer): Promise<Error> {
  const body = await text(stream);
  if (headers['x-clickhouse-exception-code'] !== undefined || ERROR_START.test(body)) return parseError(body);
  const message = `HTTP ${status}: ${body}`;
  return PASSING_STATUSES.includes(status) ? new PassingError(message) : new Error(message);
}

/** The answer's bytes. The last are held back until it is known to be whole, so an error's text never passes for rows. */
async function* wholeAnswer(answer: Answer): AsyncGenerator<Buffer> {
  const { stream, response_headers: headers, http_status_code: status } = answer;
  if (status !== 200 || headers['x-clickhouse-exception-code'] !== undefined) throw await refusalIn(answer);
  const held: Buffer[] = [];
  let heldBytes = 0;
  const errorAtEnd = (): Error | undefined => errorIn(Buffer.concat(held).subarray(-TAIL_BYTES).toString(), headers);
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      held.push(chunk);
      heldBytes += chunk.length;
      while (heldBytes - (held[0] as Buffer).length >= TAIL_BYTES) {
        const oldest = held.shift() as Buffer;
        heldBytes -= oldest.length;
        yield oldest;
      }
    }
  } catch (cause) {
    // Recent servers break the connection after an error, whose text may still lie unread.
    for (let unread = stream.read(); unread !== null; unread = stream.read()) held.push(unread);
    throw errorAtEnd() ?? new Error('the connection was closed in mid-answer', { cause });
  }
  const error = errorAtEnd();
  if (error) throw error;
  yield* held;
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

/** With these, a statement's answer is fit for `jsonRows`, and an error in it comes with a status of its own. */
export const AS_JSON: Settings = { default_format: 'JSON', wait_end_of_query: '1' };

export async function jsonRows<Row>(answer: AsyncIterable<Buffer>): Promise<Row[]> {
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
