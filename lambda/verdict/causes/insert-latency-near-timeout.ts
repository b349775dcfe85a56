import { grouped } from '../../model/figures.ts';
import type { Cause } from '../../model/report.ts';
import type { Facts } from './facts.ts';
import { backpressureRuledOut, inSeconds, signalOf, timedOut, warnings } from './signals.ts';
import { RAISE_THE_TIMEOUT } from './sink-redelivery.ts';

export function insertLatencyNearTimeout(facts: Facts): Cause | undefined {
  const latency = signalOf(facts, 'insert-latency');
  if (latency?.status !== 'warn') return undefined;
  const { duplicates } = facts.checks;
  return {
    id: 'insert-latency-near-timeout',
    summary: `An insert took ${grouped(latency.value ?? '')} s, ${timedOut(facts) ? 'past' : 'close to'} the sink's timeout of ${inSeconds(facts.pipeline.sink.timeout)}. One that outlasts it may be stored and still be sent again.`,
    basis: 'observed',
    evidence: warnings(facts, 'insert-latency', 'keeper-requests', 'replication-queue', 'delayed-inserts'),
    ruledOut: [
      ...(duplicates?.verdict === 'pass' ? ['It has done no harm yet: the window holds no repeat.'] : []),
      ...backpressureRuledOut(facts),
    ],
    nextSteps: [
      'See what stalled ClickHouse at that time: Keeper, its storage, or a materialized view.',
      RAISE_THE_TIMEOUT,
      "Check that the table's deduplication window lasts longer than the timeout and the commit interval together.",
    ],
  };
}
