import type { Cause } from '../../model/report.ts';
import type { Facts } from './facts.ts';
import { signalOf, warnings } from './signals.ts';

export function mergeBackpressure(facts: Facts): Cause | undefined {
  const evidence = warnings(facts, 'delayed-inserts', 'rejected-inserts');
  if (evidence.length === 0) return undefined;
  const [delayed, rejected] = [signalOf(facts, 'delayed-inserts'), signalOf(facts, 'rejected-inserts')];
  const worse = rejected?.status === 'warn' ? rejected : delayed;
  return {
    id: 'merge-backpressure',
    summary: `Merges fell behind, and ClickHouse ${worse === rejected ? 'rejected' : 'delayed'} inserts for having too many parts.`,
    // metric_log does not say into which table.
    basis: worse?.log === 'query_log' ? 'observed' : 'inferred',
    evidence,
    ruledOut: rejected?.status === 'ok' ? ['No insert was rejected.'] : [],
    nextSteps: [
      ...(worse === rejected
        ? ['Check that the sink sent the rejected batches again (error 252), and did not skip them.']
        : []),
      'Count the active parts of each partition in system.parts, and see in system.merges whether merges run.',
      'Insert fewer, larger batches, each into few partitions. Raising parts_to_delay_insert only puts the trouble off.',
    ],
  };
}
