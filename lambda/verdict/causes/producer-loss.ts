import { counted, grouped } from '../../model/figures.ts';
import type { Cause } from '../../model/report.ts';
import type { Facts } from './facts.ts';
import { flowOf, looksShifted, roughlyEqual } from './flow.ts';

export function producerLoss(facts: Facts): Cause | undefined {
  const { kafka, business } = facts.stages;
  const { gainedByProducer, gainedBySink, missing, isTelling } = flowOf(facts);
  if (!kafka || !business || looksShifted(facts)) return undefined;
  const lookup = kafka.lookup?.inconclusive ? undefined : kafka.lookup;
  // Kafka's count is lower on a pipeline that sends only some rows, too; then the warehouse would not miss as many.
  const countsShowIt =
    isTelling(gainedByProducer) &&
    gainedByProducer < 0 &&
    (missing === undefined || missing >= -gainedByProducer || roughlyEqual(missing, -gainedByProducer, kafka.rows));
  const lost = lookup ? lookup.sought - lookup.found : countsShowIt ? -gainedByProducer : 0;
  if (lost === 0 || missing === 0 || (!lookup && !facts.stages.raw)) return undefined;

  return {
    id: 'producer-loss',
    summary: `${counted(lost, 'row')} of the books never reached Kafka.`,
    basis: lookup ? 'observed' : 'inferred',
    evidence: [
      `The books hold ${counted(business.rows, 'row')}, and Kafka ${grouped(kafka.rows)}.`,
      ...(lookup
        ? [`Of ${counted(lookup.sought, 'key')} that ClickHouse lacks, a scan found ${grouped(lookup.found)} in Kafka.`]
        : []),
    ],
    ruledOut: lookup
      ? ['The sink did not lose these rows: it was never given them.']
      : gainedBySink !== undefined && !isTelling(gainedBySink)
        ? ['The sink lost nothing: ClickHouse inserted as many rows as Kafka holds.']
        : [],
    nextSteps: [
      "Search the producer's log for failed sends at the times of the missing rows in differences.csv.",
      'Check max.block.ms (the default is 60000): a send that times out waiting for metadata is never retried.',
      'Send the missing rows again from the books.',
    ],
  };
}
