// The part of the duplicates check that concerns rows which a merging engine no longer shows.

import { counted, grouped } from '../../model/figures.ts';
import type { Pipeline } from '../../model/pipeline.ts';
import type { TableEvidence } from '../../model/report.ts';
import type { SummedRepeats } from './summed-repeats.ts';

export function erasedRepeats({ erased }: TableEvidence, summed: SummedRepeats): number {
  return erased?.meaning === 'repeats' ? erased.rows + summed.rows : 0;
}

/** Whether repeats may have been erased unseen. */
export function lacksErasures({ erased }: TableEvidence, summed: SummedRepeats): boolean {
  if (erased?.meaning !== 'repeats') return erased?.meaning === 'unknown';
  return erased.notes.length > 0 || summed.isOpen;
}

export function describeErasures({ erased }: TableEvidence, repeats: number, pipeline: Pipeline): string[] {
  if (!erased) return [];
  if (erased.meaning === 'unknown')
    return ['Repeats that ClickHouse has already merged away cannot be seen.', ...erased.notes];
  if (erased.meaning === 'upperBound') {
    if (erased.rows === 0) return [];
    const judge = pipeline.kafka && pipeline.partLog ? '' : ', and it needs the kafka and partLog stages';
    return [
      `The engine has erased ${counted(erased.rows, 'row')}, an upper bound on repeats that decides nothing.`,
      ...erased.notes,
      `The ingestion check is the judge of replays here${judge}.`,
    ];
  }
  const zeros = (erased.zeroOrRepeatedRows ?? 0) - (repeats - erased.rows);
  return [
    repeats > 0 && `The engine has already merged away ${counted(repeats, 'repeat')}.`,
    repeats > 0 &&
      !!erased.filteredRows &&
      `part_log knows no filter, so their ratio also counts the ${grouped(erased.filteredRows)} other rows of their partitions.`,
    zeros > 0 &&
      `It dropped ${counted(zeros, 'row')} on insert, not counted here: a Summing table drops rows of zero as well as repeats.`,
    ...erased.notes,
  ].filter((sentence) => typeof sentence === 'string');
}
