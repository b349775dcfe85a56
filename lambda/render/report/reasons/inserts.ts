import type { InsertReasons } from '../../../model/reasons/inserts.ts';
import { sentences } from '../../wording/text.ts';
import { rowsOf, type WordsFor } from './words.ts';

export const INSERT_WORDS: WordsFor<keyof InsertReasons> = {
  'log-starts-late': ({ from, copy }) =>
    copy
      ? `${copy} starts after ${from}, and the table is older: the copy was made later, or its entries have expired.`
      : `system.part_log starts after ${from}, and the table is older: entries have expired, were truncated, or lie in a renamed log (part_log_0) that this user may not read.`,
  'log-copy-lags': ({ copy }) => `The replica that was read has not fetched all of the window's entries in ${copy}.`,
  'log-copy-stopped': ({ copy }) =>
    `The table has parts that ${copy} does not list: the view that fills it has stopped.`,
  'log-copy-partial': ({ rows, copy }) =>
    `Replicas fetched ${rowsOf(rows)} whose insert ${copy} does not show: the view that fills it is not on every replica.`,
  'beside-retries': ({ rows }) =>
    `Inserts that also held a dropped retry collapsed ${rowsOf(rows)}, which may have been the retry's.`,
  'replica-log-lost': ({ rows, cluster }) =>
    `Replicas fetched ${rowsOf(rows)} whose insert no log in the cluster shows: a replica is not in ${cluster}, or has lost its log.`,
  'servers-unread': ({ peers }) =>
    `The table is replicated or sharded, each server logs only the inserts that it took, and not all of ${peers.join(' and ')} are known to have been read; set the source's cluster to one that holds them all.`,
  'sends-unseen': ({ rows }) =>
    `The engine collapses rows within an insert, and query_log and query_views_log do not show what was sent${rows > 0 ? ` for ${rowsOf(rows)}` : ''}; grant and enable both.`,
  'holds-swaps': 'Without query_log, this server does not tell swapped partitions from inserts.',
  'holds-backfills': 'Too many backfills came through a Distributed table to leave them all out.',
  'backfills-unknown': 'Without query_log, an INSERT SELECT backfill would count as rows from the sink.',
  'backfills-left-out': ({ rows }) => `Backfills by INSERT SELECT (${rowsOf(rows)}) are left out.`,
  mirrored:
    'A Distributed table wrote a copy to each replica; of each shard, the replica with the fewest rows is counted.',
  'collapsed-included': ({ rows }) => `Rows that collapsed within their insert (${rowsOf(rows)}) are included.`,
  'carried-in': ({ rows }) =>
    `The sink was catching up: inserts that belong to earlier days (${rowsOf(rows)}) are left out.`,
  'inserted-later': ({ rows }) =>
    `The sink was behind: ${rowsOf(rows)} arrived late, and ${rows === 1 ? 'is' : 'are'} counted in.`,
  'earlier-report-unread':
    'An earlier report could not be read, so it is not known whether another day makes up for the difference.',
  repaired: 'The log of inserts cannot change, but the table has since been repaired.',
  'may-be-refill': ({ rows }) =>
    `Earlier days lost ${rowsOf(rows)}, which the surplus may have made up, but this day's own rows are not shown to be right.`,
  refilled: ({ rows, mayBeReplay }) =>
    sentences(
      `This day agrees with the books, and the surplus fits a refill of the ${rowsOf(rows)} lost in the week before.`,
      mayBeReplay && 'If nobody refilled them, it is a replay that merges have hidden.',
    ),
};
