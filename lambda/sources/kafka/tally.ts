import { sumOf } from '../../model/lists.ts';
import type { KafkaStage } from '../../model/pipeline.ts';
import type { Batch, RecordView } from './batches.ts';

const FIGURES = ['offsets', 'messages', 'rows', 'tombstones', 'abortedMessages', 'abortedRows', 'markers'] as const;

/** What a stretch of offsets holds. `messages` are the committed ones with a value. */
export type Tally = Record<(typeof FIGURES)[number], number>;

const [NEWLINE, RETURN] = [0x0a, 0x0d];

export function sumTallies(tallies: Tally[], less: Tally[] = []): Tally {
  const total = (some: Tally[], figure: keyof Tally): number => sumOf(some, (tally) => tally[figure]);
  return Object.fromEntries(FIGURES.map((figure) => [figure, total(tallies, figure) - total(less, figure)])) as Tally;
}

/** Offsets that hold no record any more. */
export function compactedIn({ offsets, messages, tombstones, abortedMessages, markers }: Tally): number {
  return offsets - messages - tombstones - abortedMessages - markers;
}

/** Counts a value's lines, and visits each by its place in the record's bytes. Blank ones are no rows. */
export function eachLine(
  { bytes, valueStart, valueLength }: RecordView,
  visit?: (start: number, end: number) => void,
): number {
  const value = bytes.subarray(valueStart, valueStart + valueLength);
  let lines = 0;
  for (let start = 0; start < value.length; ) {
    const found = value.indexOf(NEWLINE, start);
    const end = found < 0 ? value.length : found;
    if (end - start > (value[start] === RETURN ? 1 : 0)) {
      lines++;
      visit?.(valueStart + start, valueStart + end);
    }
    start = end + 1;
  }
  return lines;
}

/** Adds a record, and returns the rows that a sink should make of it. */
export function tallyRecord(
  tally: Tally,
  kind: Batch['kind'],
  record: RecordView,
  rowsPerMessage: KafkaStage['rowsPerMessage'],
): number {
  if (kind === 'marker') {
    tally.markers++;
    return 0;
  }
  const isTombstone = record.valueLength < 0;
  const rows = isTombstone ? 0 : rowsPerMessage === 'lines' ? eachLine(record) : rowsPerMessage;
  if (kind === 'aborted') {
    tally.abortedMessages++;
    tally.abortedRows += rows;
    return 0;
  }
  if (isTombstone) tally.tombstones++;
  else tally.messages++;
  tally.rows += rows;
  return rows;
}
