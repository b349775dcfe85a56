// Why a figure or a verdict is what it is, as codes. render/report/reasons.ts has the words for each.
import type { Total } from './report.ts';

type Rows = { rows: number };
/** What a server or a driver said. */
type Failure = { failure: string };

interface Details {
  // A table's figures.
  'float-amount': { places: number };
  'clocks-change': { offset: string };
  'removes-repeats': unknown;
  'stale-versions': unknown;
  // Kafka's count.
  'lines-uncounted': unknown;
  transactional: unknown;
  'tombstone-offsets': unknown;
  'all-deleted': unknown;
  'messages-unread': Failure;
  'edge-deleted': { edge: 'first' | 'last'; partitions: number };
  'edges-lost': unknown;
  'edges-doubtful': Rows;
  estimated: { records: number; offsets: number };
  'rows-deleted-unseen': { offsets: number };
  'start-compacted': unknown;
  'open-transaction': { offsets: number };
  'look-not-taken': { method: 'sample' | 'scan' } & Partial<Failure>;
  /** `notes` are that run's own, as it stored them. */
  'earlier-count': { notes: string[] };
  'kafka-count': unknown;
  tombstones: Rows;
  compacted: { messages: number };
  'out-of-order': Rows;
  backdated: Rows;
  'offsets-taken-for-messages': { offsets: number };
  'may-be-tombstones': unknown;
  // The inserts.
  'log-starts-late': { from: string };
  'replica-log-lost': Rows & { cluster: string };
  'servers-unread': { peers: string[] };
  'sends-unseen': Rows;
  'holds-swaps': unknown;
  'holds-backfills': unknown;
  'backfills-unknown': unknown;
  'backfills-left-out': Rows;
  mirrored: unknown;
  'collapsed-included': Rows;
  'carried-in': Rows;
  'inserted-later': Rows;
  'earlier-report-unread': unknown;
  repaired: unknown;
  refilled: Rows & { mayBeReplay: boolean };
  'may-be-refill': Rows;
  // Repeats.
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
  'erasures-unseen': { because: Reason[] };
  'behind-query': unknown;
  'logs-unread': Failure;
  'log-unbalanced': { inserted: number; erased: number; present: number; isClustered: boolean };
  'mutation-unknown': Rows;
  'inserts-unlogged': Rows;
  'inserts-elsewhere': Rows;
  'inserts-straddle': Rows;
  'out-of-sight': Rows & { because: Reason };
  unplaced: Rows & { placed: number; because: Reason };
  versioned: unknown;
  keyless: unknown;
  'takes-deletes': unknown;
  expires: unknown;
  'mixes-keys': { sortingKey: string[] };
  'other-days': unknown;
  'rows-deleted': unknown;
  'roll-up': unknown;
  // The checks.
  unreadable: { stages: string[] };
  empty: { stages: string[] };
  totals: { total: Total; base: string; currencies: number; differing: number; isOverAmount: boolean };
  'row-counts-differ': Rows;
  'books-empty': unknown;
  'dashboard-empty': unknown;
  'loss-nets-to-zero': Rows;
  'null-amounts': Rows & { stage: 'business' | 'aggregate' };
  'no-common-key': unknown;
  'keys-unfinished': unknown;
  'keys-differ': unknown;
  'over-rows': Rows;
  'over-amount': { amount: string; currency: string | null };
  'under-min-rows': Rows;
  // The diagnosis.
  'looks-shifted': unknown;
  'hop-needs-stages': unknown;
  'hop-needs-key': unknown;
  'lookup-inconclusive': unknown;
  'surplus-gone': unknown;
  'no-cause': unknown;
  'warnings-only': unknown;
  'minor-only': unknown;
  'loss-unexplained': Rows;
  uninvestigated: Failure & { subject: 'raw' | 'aggregate' | 'times' | 'window' | 'repair' };
}

export type ReasonCode = keyof Details;
export type Reason<Code extends ReasonCode = ReasonCode> = { [Each in Code]: { code: Each } & Details[Each] }[Code];
