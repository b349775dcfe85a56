import { counted, grouped } from '../../model/figures.ts';
import type { Cause } from '../../model/report.ts';
import type { Facts } from './facts.ts';
import { flowOf, roughlyEqual } from './flow.ts';

export function upstreamReplay(facts: Facts): Cause | undefined {
  const { kafka } = facts.stages;
  if (!kafka) return undefined;
  const { gainedByProducer, gainedBySink, repeats, isTelling } = flowOf(facts);
  const sinkIsFaithful = gainedBySink !== undefined && Math.abs(gainedBySink) <= repeats / 10;
  const booksAgree = gainedByProducer === undefined || roughlyEqual(gainedByProducer, repeats, kafka.rows);
  const countsShowIt = isTelling(repeats) && booksAgree && (sinkIsFaithful || isTelling(gainedByProducer));
  const replayed = kafka.repeatedRows ?? (countsShowIt ? repeats : 0);
  if (replayed === 0) return undefined;

  const scanned = kafka.repeatedRows !== undefined;
  return {
    id: 'upstream-replay',
    summary: `${counted(replayed, 'row')} ${replayed === 1 ? 'was' : 'were'} written to Kafka more than once, before any sink read ${replayed === 1 ? 'it' : 'them'}.`,
    basis: scanned ? 'observed' : 'inferred',
    evidence: [
      scanned
        ? `A scan of ${counted(kafka.rows, 'row')} found ${grouped(replayed)} whose key had come before.`
        : `The raw rows hold ${counted(repeats, 'repeat')}, and Kafka's count of ${grouped(kafka.rows)} already includes as many.`,
    ],
    ruledOut:
      gainedBySink !== undefined && !isTelling(gainedBySink)
        ? ['The sink added none: ClickHouse inserted as many rows as Kafka holds.']
        : [],
    nextSteps: [
      'Look for a restart, a rebalance or a restore of the job that writes the topic.',
      'Make that job transactional, with the sink at isolation.level=read_committed, or drop repeats by key before the sink.',
    ],
  };
}
