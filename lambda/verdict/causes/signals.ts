// Judges what the server's logs hold. Each figure is a maximum or a count, since a short stall leaves no mark on a mean.

import { counted, grouped } from '../../model/figures.ts';
import type { Pipeline } from '../../model/pipeline.ts';
import type { Measurement, Signal, SignalId } from '../../model/report.ts';
import { isoInstant } from '../../model/window.ts';
import type { Facts } from './facts.ts';

interface Rule {
  title: string;
  warnsFrom: number;
  say(value: number, log: string): string;
}

export const inSeconds = (ms: number): string => `${grouped(ms / 1000)} s`;

function rulesFor({ timeout }: Pipeline['sink']): Record<SignalId, Rule> {
  const held = (verb: string) => (inserts: number, log: string) =>
    `ClickHouse ${verb} ${inserts > 0 ? counted(inserts, 'insert') : 'no insert'} into ${log === 'metric_log' ? 'any table of the server' : "the pipeline's tables"} for having too many parts`;
  return {
    'insert-latency': {
      title: 'Slowest insert, in seconds',
      warnsFrom: (timeout * 2) / 3000,
      say: (seconds, log) =>
        `Against the sink's timeout of ${inSeconds(timeout)}, the slowest insert took ${log === 'part_log' ? 'at least ' : ''}${grouped(seconds)} s`,
    },
    'delayed-inserts': { title: 'Delayed inserts', warnsFrom: 1, say: held('delayed') },
    'rejected-inserts': { title: 'Rejected inserts', warnsFrom: 1, say: held('rejected') },
    'keeper-requests': {
      title: 'Most Keeper requests in flight',
      warnsFrom: 500,
      say: (requests) => `The server's Keeper requests in flight peaked at ${grouped(requests)}`,
    },
    'replication-queue': {
      title: 'Longest replication queue',
      warnsFrom: 1000,
      say: (entries) => `The server's longest replication queue peaked at ${grouped(entries)}`,
    },
  };
}

function judge(id: SignalId, { title, warnsFrom, say }: Rule, measurements: Measurement[]): Signal {
  const statements = [...new Set(measurements.flatMap((measurement) => measurement.statements))];
  const [highest] = measurements.filter((one) => 'value' in one).sort((a, b) => b.value - a.value);
  const warns = highest !== undefined && highest.value >= warnsFrom;
  // A part's write is only a stretch of its insert, so it can show that an insert was slow, but not that none was.
  const missing = measurements
    .map((one) =>
      'value' in one ? one.log === 'part_log' && 'system.query_log does not show these inserts' : one.missing,
    )
    .find(Boolean);
  if (!highest || (missing && !warns))
    return { id, title, status: 'notAvailable', value: null, summary: `Not available: ${missing}.`, statements };
  const { value, log, at } = highest;
  const summary = `${say(value, log)}${at && value > 0 ? ` (${isoInstant(at)})` : ''}.`;
  return { id, title, status: warns ? 'warn' : 'ok', value: String(value), log, summary, statements };
}

/** Of several servers the worst counts, and none is normal unless all were seen. */
export function judgeSignals(servers: Record<SignalId, Measurement>[], sink: Pipeline['sink']): Signal[] {
  return (Object.entries(rulesFor(sink)) as [SignalId, Rule][]).map(([id, rule]) =>
    judge(
      id,
      rule,
      servers.map((server) => server[id]),
    ),
  );
}

export const signalOf = ({ signals }: Facts, id: SignalId): Signal | undefined =>
  signals?.find((signal) => signal.id === id);

/** The summaries of those of the signals that warn. */
export const warnings = (facts: Facts, ...ids: SignalId[]): string[] =>
  ids.map((id) => signalOf(facts, id)).flatMap((signal) => (signal?.status === 'warn' ? [signal.summary] : []));

export const timedOut = (facts: Facts): boolean =>
  Number(signalOf(facts, 'insert-latency')?.value ?? 0) >= facts.pipeline.sink.timeout / 1000;

export function backpressureRuledOut(facts: Facts): string[] {
  const isClear =
    signalOf(facts, 'delayed-inserts')?.status === 'ok' && signalOf(facts, 'rejected-inserts')?.status === 'ok';
  return isClear ? ['Merges did not hold inserts back: none was delayed or rejected.'] : [];
}
