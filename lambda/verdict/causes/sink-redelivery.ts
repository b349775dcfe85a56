import { counted, grouped } from '../../model/figures.ts';
import type { Cause, Deduplication } from '../../model/report.ts';
import { isoInstant } from '../../model/window.ts';
import { coversTheGap } from './dedup-window-too-short.ts';
import type { Facts } from './facts.ts';
import { keysOf, redeliveredGaps, roundsOf } from './rounds.ts';
import { backpressureRuledOut, inSeconds, signalOf, timedOut, warnings } from './signals.ts';

const MOST_GAPS_QUOTED = 6;
const HOUR_MS = 3_600_000;

export const RAISE_THE_TIMEOUT: string =
  "Raise the sink's timeout above its slowest inserts, and sink.timeout with it. In the ClickHouse Kafka Connect sink's V1 client it is socket_timeout, in jdbcConnectionProperties; timeoutSeconds does not govern inserts.";

export function repairStep({ repair, noRepair }: Facts): string[] {
  if (repair) return ["Review the report's repair script and its conditions, and run it to remove the repeats."];
  return noRepair ? [noRepair.instead] : [];
}

function windowUnknown(deduplication: Deduplication | undefined): string[] {
  if (!deduplication || coversTheGap(deduplication) !== undefined) return [];
  const unread =
    deduplication.blocks === null
      ? 'system.merge_tree_settings could not be read'
      : 'system.part_log lacks its rate of blocks';
  return [`How long the table remembers a block is not known: ${unread}.`];
}

export function sinkRedelivery(facts: Facts): Cause | undefined {
  const { forensics, deduplication, pipeline, stages } = facts;
  const gaps = forensics ? redeliveredGaps(forensics, pipeline.sink) : [];
  if (!forensics || gaps.length === 0) return undefined;

  const { timeout, commitInterval } = pipeline.sink;
  const keys = keysOf(gaps);
  const otherKeys = forensics.identicalKeys + forensics.differingKeys - keys;
  const rounds = roundsOf(gaps, pipeline.sink).map(
    (round) =>
      `${grouped(round.keys)} after ${round.value === 1 ? 'one failed round' : `at least ${round.value} failed rounds`}`,
  );
  const quoted = gaps.slice(0, MOST_GAPS_QUOTED).map((gap) => `${grouped(gap.value)} s (${counted(gap.keys, 'key')})`);
  const hours = forensics.byHour.map(({ hour }) => Date.parse(hour));
  const span = `between ${isoInstant(Math.min(...hours))} and ${isoInstant(Math.max(...hours) + HOUR_MS)}`;
  const latency = signalOf(facts, 'insert-latency');
  return {
    id: 'sink-redelivery',
    summary: `The sink sent batches again that ClickHouse had already stored, which repeated ${counted(keys, 'key')}: ${rounds.join(', ')}.`,
    basis: timedOut(facts) ? 'observed' : 'inferred',
    evidence: [
      `The writes lie apart by ${quoted.join(', ')}${gaps.length > quoted.length ? ' and more' : ''}. Keys that share a gap were sent together.`,
      `One failed round takes over ${inSeconds(timeout)} (the sink's timeout) and up to ${inSeconds(timeout + commitInterval)} (its next offset commit).`,
      `The copies of ${counted(forensics.identicalKeys, 'key')} are identical. The repeats were written ${span}.`,
      ...(otherKeys > 0 ? [`The gaps of ${counted(otherKeys, 'other key')} do not fit.`] : []),
      latency?.value ? latency.summary : 'The logs do not show how long the inserts took.',
      ...warnings(facts, 'keeper-requests', 'replication-queue'),
      ...windowUnknown(deduplication),
    ],
    ruledOut: [
      ...(stages.kafka?.repeatedRows === 0 ? ['The producer did not repeat them: Kafka holds each key once.'] : []),
      ...backpressureRuledOut(facts),
      ...(deduplication && coversTheGap(deduplication)
        ? [
            'The deduplication window covered the gap, so the retry carried another token, or was cut into other blocks.',
          ]
        : []),
    ],
    nextSteps: [
      `Search the sink's log for inserts that timed out ${span}, and see what stalled ClickHouse then: Keeper, or its storage.`,
      RAISE_THE_TIMEOUT,
      ...repairStep(facts),
    ],
  };
}
