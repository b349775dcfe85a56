import type { Need } from '../../model/needs.ts';

/** A run has already tried what it can fetch, and its notes say why that was not enough. */
const STEPS: Record<Need, string | undefined> = {
  'kafka-repeats': 'raise kafka.budget, or set countFrom: scan',
  'kafka-sample': undefined,
  'kafka-scan': undefined,
  'sink-lag': undefined,
  'days-beside': undefined,
  'earlier-reports': "restore the pipeline's earlier reports, and run the day again",
  'shard-keys': undefined,
  'summing-engines': undefined,
  'repeat-times': undefined,
  'repair-plan': undefined,
  'key-lookup': undefined,
  'held-inserts': undefined,
  'feed-position': undefined,
  'later-repeats': undefined,
  'daily-partitions': "partition the table by the business's day",
  'system-logs': "let Tieout read every replica's part_log, query_log and query_views_log for the whole day",
  'raw-table': 'point raw at a table that keeps every row that it is sent',
  'row-key': 'give the stage a key that every row holds',
  'compared-keys': 'compare the keys and amounts with the books, and look into those that differ',
  'slice-totals': 'mend what kept the slices from being read, or allow more time, and run the day again',
  'kafka-stages': 'add the kafka and partLog stages, with kafka.key',
  'inserted-at': 'name the column that records the insert as insertedAt',
  'longer-retention': 'keep the topics for 27 hours or more',
  'sorting-key': 'sort the table by columns that never change for a key',
  'fresh-replica': 'let the replica catch up, and run the day again',
  'replica-status': 'run tieout doctor, which says what Tieout needs in order to ask',
  'later-run': 'run the day again once the transaction has ended',
};

export function howToSettle(needs: Need[]): string | false {
  const steps = needs.flatMap((need) => STEPS[need] ?? []);
  return steps.length > 0 && `To settle it, ${steps.join('; and ')}.`;
}
