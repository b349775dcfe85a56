// ClickHouse sends its status before its rows, so a later error can only be written after them.
import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { parseError } from '@clickhouse/client';
import { PassingError } from '../../model/errors.ts';

export interface Answer {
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
export async function* wholeAnswer(answer: Answer): AsyncGenerator<Buffer> {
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
