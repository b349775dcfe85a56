/** Evidence that a run fetches by itself once the verdict asks for it, in the order in which it does. */
export const FETCHED_NEEDS = [
  'kafka-repeats',
  'kafka-sample',
  'kafka-scan',
  'sink-lag',
  'days-beside',
  'earlier-reports',
  'shard-keys',
  'summing-engines',
  'repeat-times',
  'repair-plan',
  'key-lookup',
  'held-inserts',
  'feed-position',
  'later-repeats',
] as const;
export type FetchedNeed = (typeof FETCHED_NEEDS)[number];

/** Evidence that only a person can bring about. */
type Remedy =
  | 'daily-partitions'
  | 'system-logs'
  | 'raw-table'
  | 'row-key'
  | 'compared-keys'
  | 'slice-totals'
  | 'kafka-stages'
  | 'inserted-at'
  | 'longer-retention'
  | 'sorting-key'
  | 'fresh-replica'
  | 'replica-status'
  | 'later-run';

export type Need = FetchedNeed | Remedy;
