import { counted, grouped } from '../../model/figures.ts';
import { beyondNoise, type Cause } from '../../model/report.ts';
import type { Facts } from './facts.ts';
import { flowOf } from './flow.ts';

export function sinkLoss(facts: Facts): Cause | undefined {
  const { kafka, partLog } = facts.stages;
  if (!kafka) return undefined;
  const { gainedBySink, missing, isTelling } = flowOf(facts);
  const waiting = kafka.lag?.windowRows ?? 0;
  // A stalled sink has inserted up to one batch more or less than it has committed.
  const beyondLag = (rows: number): number => (rows > waiting * 1.1 ? rows - waiting : 0);
  const byCounts = beyondLag(-(gainedBySink ?? 0));
  const countsShowIt =
    isTelling(byCounts) && (facts.checks.ingestion?.verdict === 'fail' || (missing ?? 0) >= byCounts / 2);
  const found = beyondLag(kafka.lookup?.found ?? 0);
  // Rows that were inserted, and are missing all the same, went astray after the sink.
  const wereInserted =
    gainedBySink === 0 || (gainedBySink !== undefined && beyondNoise(found, kafka.rows) && -gainedBySink < found / 2);
  const keysShowIt = found > 0 && !wereInserted;
  if (!countsShowIt && !keysShowIt) return undefined;

  const lagIsKnown = facts.pipeline.kafka?.group !== undefined && !kafka.lagUnknown;
  const expired = kafka.lag?.expired ?? 0;
  return {
    id: 'sink-loss',
    summary: `${counted(countsShowIt ? byCounts : found, 'row')} that reached Kafka never arrived in ClickHouse.`,
    basis: lagIsKnown ? 'observed' : 'inferred',
    evidence: [
      ...(partLog
        ? [`Kafka received ${counted(kafka.rows, 'row')}, and ClickHouse inserted ${grouped(partLog.rows)}.`]
        : []),
      ...(keysShowIt
        ? [`A scan found ${counted(kafka.lookup?.found ?? 0, 'key')} in Kafka that ClickHouse lacks.`]
        : []),
      ...(expired > 0 ? [`Retention deleted ${counted(expired, 'message')} before the sink read them.`] : []),
      ...(lagIsKnown ? [] : ['They may only be late: the lag of the sink (kafka.group) is not known.']),
    ],
    ruledOut: [
      'The producer did not lose these rows: Kafka counted them.',
      ...(lagIsKnown && expired === 0 ? ["They are not waiting: the sink's group has committed past them."] : []),
    ],
    nextSteps: [
      ...(lagIsKnown ? [] : ["Check the lag of the sink's consumer group."]),
      "Look in the sink's log and dead-letter topic for records that it skipped, and for a reset of its offsets.",
      expired > 0
        ? 'Send the missing rows again from the books.'
        : 'Insert the missing rows from Kafka before retention deletes them.',
    ],
  };
}
