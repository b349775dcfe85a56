import { onTestFinished } from 'vitest';
import { attempt } from '../../lambda/gather/reading.ts';
import { withSession } from '../../lambda/sources/connect.ts';
import { createCredentials } from '../../lambda/sources/credentials.ts';
import { PATIENCE } from '../../lambda/sources/waiting.ts';
import { startProxy } from '../../local/faults/proxy.ts';
import { DATE, DAY, SOURCES, servers } from './world.ts';

const WINDOW = { ...DAY, date: DATE, timezone: 'UTC' };

/** One source as a run holds it. Each `ask` is one stage's reading: it gives `{ evidence }` or `{ failure }`. */
export function reader(source, variables = {}) {
  const context = { sources: { source: { ...source } }, credentials: createCredentials(variables, '.') };
  return (read, deadline = new AbortController().signal) =>
    attempt({ ...context, deadline }, 'source', (resolved) =>
      withSession(resolved, WINDOW, deadline, typeof read === 'string' ? (session) => session.query(read) : read),
    );
}

export const ask = (source, read = "SELECT 'yes' AS answer", deadline = undefined) => reader(source)(read, deadline);
export const ANSWERED = { evidence: [{ answer: 'yes' }] };

export const movedTo = (name, address) =>
  name === 'kafka'
    ? { ...SOURCES.kafka, brokers: [address] }
    : { ...SOURCES[name], url: SOURCES[name].url.replace(/127\.0\.0\.1:\d+/, address) };

/** A fault proxy before a shared server, for one test. Kafka's has a fixed port, so only one test file may use it. */
export async function proxied(name) {
  const { listen, advertisedPort } = servers.kafka.proxied;
  const proxy = await (name === 'kafka'
    ? startProxy(listen, advertisedPort)
    : startProxy(new URL(SOURCES[name].url).host));
  onTestFinished(proxy.refuse);
  return { proxy, source: movedTo(name, proxy.address) };
}

/** Shortens the time-outs for one test. */
export function impatient(limits) {
  const usual = { ...PATIENCE };
  Object.assign(PATIENCE, limits);
  onTestFinished(() => void Object.assign(PATIENCE, usual));
}
