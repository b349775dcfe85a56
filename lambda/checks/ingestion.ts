import type { Pipeline } from '../core/config/pipeline.ts';
import { exceeds, ratio } from '../core/decimal.ts';
import { counted, grouped } from '../core/figures.ts';
import type { Check, StageError, Stages } from '../core/report.ts';
import { empty, finding, sentences, unreadable } from './finding.ts';

// Kafka dates a row by its message and part_log by its insert, so a few rows cross each edge of the window.
const EDGE_NOISE = '0.001';

export function checkIngestion({ kafka, partLog }: Stages, errors: StageError[], pipeline: Pipeline): Check {
  const { short, over, minRows } = pipeline.thresholds.ingestion;
  const limits = { below: short, above: over };
  if (!kafka || !partLog) return unreadable(['kafka', 'partLog'], errors, limits);
  const isFloor = kafka.accuracy === 'atLeast';
  if (!isFloor && kafka.rows === 0 && partLog.rows === 0)
    return empty("Kafka or ClickHouse's inserts", pipeline.allowEmpty, limits);

  const difference = partLog.rows - kafka.rows;
  const gap = Math.abs(difference);
  const beyondLimit = exceeds(gap, kafka.rows, difference < 0 ? short : over);
  const counts = `Kafka received ${isFloor ? 'at least ' : ''}${counted(kafka.rows, 'row')} and ClickHouse inserted ${grouped(partLog.rows)}`;

  // A floor on Kafka's side can prove a loss, and nothing else.
  if (isFloor && !(difference < 0 && beyondLimit)) {
    return finding('warn', null, limits, sentences(`${counts}, which does not settle the check.`, ...kafka.notes));
  }
  const excused = beyondLimit && gap < minRows;
  const warns = excused || exceeds(gap, kafka.rows, EDGE_NOISE);
  return finding(
    beyondLimit && !excused ? 'fail' : warns ? 'warn' : 'pass',
    ratio(difference, kafka.rows),
    limits,
    sentences(
      gap === 0 ? `${counts}.` : `${counts}: ${grouped(gap)} ${difference < 0 ? 'fewer' : 'more'}.`,
      beyondLimit && difference < 0 && 'Transactions, compaction and rows that collapse on insert also read as a loss.',
      excused && `A difference of under ${counted(minRows, 'row')} does not fail.`,
      partLog.droppedRetryRows > 0 &&
        `Retries that ClickHouse dropped (${counted(partLog.droppedRetryRows, 'row')}) are left out.`,
    ),
  );
}
