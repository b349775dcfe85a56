import { counted, grouped } from '../../model/figures.ts';
import { beyondNoise, type Cause } from '../../model/report.ts';
import type { Facts } from './facts.ts';
import { flowOf, roughlyEqual } from './flow.ts';

export function sinkReadsAborted(facts: Facts): Cause | undefined {
  const { kafka, partLog } = facts.stages;
  const { gainedBySink = 0 } = flowOf(facts);
  if (!kafka?.abortedRows || !partLog || gainedBySink <= 0) return undefined;
  const fits =
    gainedBySink === kafka.abortedRows ||
    (beyondNoise(gainedBySink, kafka.rows) && roughlyEqual(gainedBySink, kafka.abortedRows, kafka.rows));
  if (!fits || Object.values(facts.checks).every(({ verdict }) => verdict === 'pass')) return undefined;
  return {
    id: 'sink-reads-aborted',
    summary: `The sink wrote the ${counted(kafka.abortedRows, 'row')} of aborted transactions.`,
    basis: 'inferred',
    evidence: [
      `Kafka holds ${counted(kafka.rows, 'committed row')} and ${grouped(kafka.abortedRows)} aborted; ClickHouse inserted ${grouped(partLog.rows)}.`,
    ],
    ruledOut: kafka.repeatedRows === 0 ? ['The committed messages hold no repeat.'] : [],
    nextSteps: [
      "Set isolation.level=read_committed on the sink's consumer; the Java default reads aborted records.",
      'Remove the rows that differences.csv lists as duplicated or extra.',
    ],
  };
}
