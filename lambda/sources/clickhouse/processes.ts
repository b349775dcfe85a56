// Both questions need SELECT on system.processes. Each goes over a new connection, several times, because a load
// balancer may lead it to a replica that is not running the statement.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClickHouseSource } from '../../config/sources.ts';
import { PATIENCE } from '../patience.ts';
import { within } from '../waiting.ts';
import { clientFor, send } from './client.ts';
import type { Settings } from './settings.ts';

const TRIES = 10;

async function linesOf(source: ClickHouseSource, settings: Settings, sql: string): Promise<string[]> {
  const client = clientFor(source);
  try {
    return (await within(PATIENCE.connect, text(send(client, `${sql} FORMAT TSV`, settings))))
      .split('\n')
      .filter(Boolean);
  } finally {
    await client.close();
  }
}

/** True when one and the same server says every time that it is not running the statement. */
export async function isLost(source: ClickHouseSource, settings: Settings, id: string): Promise<boolean> {
  const question = `SELECT hostName(), tcpPort(), countIf(query_id = '${id}') FROM system.processes`;
  const answers = new Set<string>();
  for (let tries = 0; tries < TRIES; tries++) {
    const [answer = ''] = await linesOf(source, settings, question);
    if (!answer.endsWith('\t0') || answers.add(answer).size > 1) return false;
  }
  return true;
}

/** Any user may kill its own statements, a readonly=1 user too. */
export async function kill(source: ClickHouseSource, settings: Settings, id: string): Promise<void> {
  for (let tries = 0; tries < TRIES; tries++) {
    if ((await linesOf(source, settings, `KILL QUERY WHERE query_id = '${id}' SYNC`)).length > 0) return;
    // It may also have been sent so lately that it has not yet begun.
    await sleep(10);
  }
}
