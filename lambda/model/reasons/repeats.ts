import type { Failure, Rows } from './details.ts';

/** Repeats. */
export interface RepeatReasons {
  'raw-rows': unknown;
  'topic-rows': unknown;
  'topic-unread': unknown;
  'topic-held-back': unknown;
  'topic-cut': unknown;
  'keyless-messages': Rows;
  'null-keys': Rows;
  'conflicting-keys': { keys: number };
  'deleted-unread': unknown;
  'timing-surplus': Rows;
  'merged-away': Rows;
  'filter-unknown': Rows;
  'zero-or-repeat': Rows & { inMerges: boolean };
  'across-shards': Rows;
  'shards-uncompared': unknown;
  'engines-differ': unknown;
  'behind-query': unknown;
  'logs-unread': Failure;
  'log-unbalanced': { inserted: number; erased: number; present: number; isClustered: boolean };
  'mutation-unknown': Rows;
  'inserts-unlogged': Rows;
  'inserts-elsewhere': Rows;
  'inserts-straddle': Rows;
  versioned: unknown;
  keyless: unknown;
  'takes-deletes': unknown;
  expires: unknown;
  'mixes-keys': { sortingKey: string[] };
  'other-days': unknown;
  'rows-deleted': unknown;
  'roll-up': unknown;
}
