// The part of the duplicates check that looks inside Kafka.

import { exceeds, ratio } from '../../model/decimal.ts';
import { counted, grouped } from '../../model/figures.ts';
import type { Pipeline } from '../../model/pipeline.ts';
import { type Check, type KafkaEvidence, type StageError, type Stages, severity } from '../../model/report.ts';
import { empty, finding, sentences, unreadable } from './finding.ts';

function blindSpots({ repeatedRows, keylessRows, heldBack, offsets }: KafkaEvidence): string[] {
  if (repeatedRows === undefined)
    return ['The topics could not be read whole within kafka.budget, so repeats in them are unknown.'];
  const isCut = offsets.some(
    ({ start, low, end, startKnown }) => startKnown === false || Number(start) < Math.min(Number(low), Number(end)),
  );
  return [
    ...(keylessRows ? [`kafka.key is missing from ${counted(keylessRows, 'row')}, where repeats cannot be seen.`] : []),
    ...(heldBack ? ['Repeats behind an open transaction cannot be seen.'] : []),
    ...(isCut ? ['Repeats among the messages that retention has deleted cannot be seen.'] : []),
  ];
}

export function checkTopicRepeats({ kafka }: Stages, errors: StageError[], pipeline: Pipeline): Check {
  const threshold = pipeline.thresholds.duplicates;
  const limits = { below: null, above: threshold.ratio };
  if (!kafka) return unreadable(['kafka'], errors, limits);
  if (kafka.rows === 0 && kafka.accuracy === 'exact') return empty('Kafka', pipeline.allowEmpty, limits);

  const repeats = kafka.repeatedRows ?? 0;
  const distinct = kafka.rows - repeats;
  const overRows = threshold.rows !== undefined && repeats > threshold.rows;
  // A floor is no base for a ratio.
  const fails = overRows || (kafka.accuracy !== 'atLeast' && exceeds(repeats, distinct, threshold.ratio));
  const unseen = blindSpots(kafka);
  const found =
    repeats === 0 ? 'none is a repeat' : `${grouped(repeats)} of them ${repeats === 1 ? 'is a repeat' : 'are repeats'}`;
  const check = finding(
    fails ? 'fail' : repeats > 0 || unseen.length > 0 ? 'warn' : 'pass',
    kafka.repeatedRows === undefined ? null : ratio(repeats, distinct),
    limits,
    sentences(
      kafka.repeatedRows !== undefined && `Kafka holds ${counted(kafka.rows, 'row')}; ${found}.`,
      overRows && `The limit is ${counted(threshold.rows ?? 0, 'row')}.`,
      ...unseen,
    ),
  );
  return { ...check, ...(!fails && unseen.length > 0 && { undecided: true }) };
}

/** Beside the raw rows' finding, Kafka's counts only for the repeats that it did find. */
export function withTopicRepeats(inRawRows: Check, stages: Stages, pipeline: Pipeline): Check {
  if (!stages.kafka?.repeatedRows) return inRawRows;
  const inKafka = checkTopicRepeats(stages, [], pipeline);
  const [worse, other] =
    severity(inKafka.verdict) > severity(inRawRows.verdict) ? [inKafka, inRawRows] : [inRawRows, inKafka];
  return { ...worse, summary: sentences(worse.summary, other.summary) };
}
