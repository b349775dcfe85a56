// The words for each reason.
import { counted, grouped, isZero, money } from '../../model/figures.ts';
import { sharesBusinessGrain } from '../../model/pipeline.ts';
import type { Reason, ReasonCode } from '../../model/reasons.ts';
import type { Total } from '../../model/report.ts';
import { describeStageError, sentences } from '../wording.ts';
import type { Day } from './day.ts';
import { differingKeys, lookupDoubt, noCommonKey } from './keys.ts';

type Words<Code extends ReasonCode> = string | ((reason: Reason<Code>, day: Day) => string);

const SIDES: Record<string, string> = {
  business: 'the books',
  aggregate: 'the dashboard',
  raw: 'ClickHouse',
  kafka: 'Kafka',
  partLog: "ClickHouse's inserts",
};
const SUBJECTS: Record<Reason<'uninvestigated'>['subject'], string> = {
  raw: "The raw stage's engine could not be read",
  aggregate: "The aggregate stage's engine could not be read",
  times: 'The repeats could not be timed',
  window: 'The deduplication window could not be read',
  repair: 'No repair could be planned',
};
const RECALLED = "Retention has since deleted some of the window's messages, so an earlier run's count is used.";

export const rowsOf = (rows = 0): string => counted(rows, 'row');
export const spell = ({ unit, currency }: Total, figure: string): string =>
  unit === 'rows' ? rowsOf(Number(figure)) : money(figure, currency);
const asClause = (failure: string): string => failure.replace(/\.$/, '');
const areRepeats = (rows: number, left = ''): string =>
  rows === 0 ? `none ${left}is a repeat` : `${grouped(rows)} of them ${rows === 1 ? 'is a repeat' : 'are repeats'}`;

function totals({ total, base, currencies, differing, isOverAmount }: Reason<'totals'>, { pipeline }: Day): string {
  const { books, dashboard, net } = total;
  return sentences(
    isZero(net)
      ? `The dashboard and the books both show ${spell(total, books)}.`
      : `The dashboard shows ${spell(total, dashboard)} and the books ${spell(total, books)}: ${spell(total, net.replace('-', ''))} too ${net.startsWith('-') ? 'low' : 'high'}.`,
    !isZero(net) && base !== books && `The ratio is taken of the gross ${spell(total, base)}.`,
    isOverAmount && `The limit is ${spell(total, pipeline.thresholds.deviation.amount ?? '')}.`,
    currencies > 1 && `Currencies that differ: ${differing} of ${currencies}.`,
  );
}

function rawRows(_: unknown, { stages: { raw, business }, pipeline, flow }: Day): string {
  const against = business && sharesBusinessGrain(pipeline) ? ` against ${grouped(business.rows)} in the books` : '';
  const held = `ClickHouse holds ${rowsOf(raw?.rows)}${against}`;
  if (raw?.repeatedRows === undefined) return `${held}. Without a key, lost rows could hide as many repeats.`;
  return raw.repeatedRows > (flow.repeats?.value ?? 0)
    ? `${held}.`
    : `${held}; ${areRepeats(raw.repeatedRows, flow.erased?.rows || flow.erased?.zeroOrRepeatedRows ? 'that is left ' : '')}.`;
}

const WORDS: { [Code in ReasonCode]: Words<Code> } = {
  'float-amount': ({ places }) => `The amount is a float; each was rounded to ${places} places.`,
  'clocks-change': ({ offset }) =>
    `The clocks change in this window, but MySQL was read at ${offset}, so a time derived from a TIMESTAMP or an epoch may be an hour off.`,
  'removes-repeats': 'These rows come through a query that removes repeats; point raw at the table behind it.',
  'stale-versions': (_, { stages }) => {
    const { rows, amounts = [] } = stages.aggregate?.byFinalAlone ?? {};
    const shown = [rowsOf(rows), ...amounts.slice(0, 3).map(({ amount, currency }) => money(amount, currency))];
    return `Old versions survive FINAL: a dashboard that relies on it shows ${shown.join(', ')}.`;
  },

  'lines-uncounted': 'Each message is counted as one row, since offsets do not show its lines.',
  transactional: 'The topic is transactional, so markers and aborted records take offsets.',
  'tombstone-offsets': 'Some offsets hold tombstones, which make no rows.',
  'all-deleted':
    'Retention has left no message to show that offsets are messages; if they are, set countFrom: offsets.',
  'messages-unread': ({ failure }) =>
    `No message could be read (${failure}), so some offsets may hold none; grant Read on the topics, or set countFrom: offsets.`,
  'edge-deleted': ({ edge, partitions }) =>
    `Retention may have deleted the window's ${edge} messages in ${counted(partitions, 'partition')}.`,
  'edges-lost': 'Timestamps are so far out of order that offsets do not show where the window lies.',
  'edges-doubtful': ({ rows }) =>
    `Timestamps are so far out of order that ${rowsOf(rows)} may lie on either side of the window's edges.`,
  estimated: ({ records, offsets }) =>
    `The rows are estimated from ${counted(records, 'record')} among ${counted(offsets, 'offset')}.`,
  'rows-deleted-unseen': ({ offsets }) =>
    `Retention has deleted ${counted(offsets, 'offset')}, whose rows cannot be known.`,
  'start-compacted': "Compaction may have removed the window's first messages.",
  'open-transaction': ({ offsets }) => `An open transaction holds back ${counted(offsets, 'offset')} of the window.`,
  'look-not-taken': ({ method, failure = 'it does not fit kafka.budget; raise that, or set countFrom: scan' }) =>
    `A ${method} of the window was not read: ${failure}.`,
  'earlier-count': ({ notes }) => sentences(...notes.map((note) => note.replace(RECALLED, '').trim()), RECALLED),
  'kafka-count': (_, { stages }) => {
    const { low = 0, high = null } = stages.kafka?.interval ?? {};
    return high === null ? '' : `The estimate lies between ${grouped(low)} and ${grouped(high)}.`;
  },
  tombstones: ({ rows }) => `The sink may or may not write rows for the ${counted(rows, 'tombstone')}.`,
  compacted: ({ messages }) =>
    `Compaction has removed ${counted(messages, 'message')}, which a slow sink may not have seen.`,
  'out-of-order': ({ rows }) => `By their own timestamps, which are out of order, Kafka's rows are ${grouped(rows)}.`,
  backdated: ({ rows }) => `${rowsOf(rows)} of earlier days reached Kafka late, and may be among the inserts.`,
  'offsets-taken-for-messages': ({ offsets }) =>
    `Retention has deleted ${counted(offsets, 'offset')}, each taken for a message.`,
  'may-be-tombstones': 'The day agrees with the books, so some may have been tombstones.',

  'log-starts-late': ({ from }) =>
    `system.part_log starts after ${from}, and the table is older: entries have expired, were truncated, or lie in a renamed log (part_log_0) that this user may not read.`,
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
  'carried-in': ({ rows }) => `The sink was catching up: ${rowsOf(rows)} that belong to earlier days are left out.`,
  'inserted-later': ({ rows }) => `The sink was behind: ${rowsOf(rows)} arrived late, and are counted in.`,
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

  'raw-rows': rawRows,
  'topic-rows': (_, { stages: { kafka } }) =>
    `Kafka holds ${rowsOf(kafka?.rows)}; ${areRepeats(kafka?.repeatedRows ?? 0)}.`,
  'topic-unread': 'The topics could not be read whole within kafka.budget, so repeats in them are unknown.',
  'topic-held-back': 'Repeats behind an open transaction cannot be seen.',
  'topic-cut': 'Repeats among the messages that retention has deleted cannot be seen.',
  'keyless-messages': ({ rows }) => `kafka.key is missing from ${rowsOf(rows)}, where repeats cannot be seen.`,
  'null-keys': ({ rows }) => `The key is missing from ${rowsOf(rows)}, where repeats cannot be seen.`,
  'conflicting-keys': ({ keys }) => `For ${counted(keys, 'key')}, rows of one version differ in other columns.`,
  'deleted-unread': 'Repeats of deleted rows are not counted.',
  'timing-surplus': ({ rows }) =>
    `The surplus of ${rowsOf(rows)} is timing: the books have them on the other side of midnight.`,
  'merged-away': ({ rows }) => `The engine has already merged away ${counted(rows, 'repeat')}.`,
  'filter-unknown': ({ rows }) =>
    `part_log knows no filter, so their ratio also counts the ${grouped(rows)} other rows of their partitions.`,
  'zero-or-repeat': ({ rows, inMerges }) =>
    `It dropped ${rowsOf(rows)} on insert${inMerges ? ' or in merges' : ''}, not counted here: a Summing table drops rows of zero as well as repeats.`,
  'erasures-unseen': ({ because }, day) =>
    sentences('Repeats that ClickHouse has already merged away cannot be seen.', ...say(because, day)),
  'behind-query': 'These rows come from a merging engine through a query or a view; give raw the table itself.',
  'logs-unread': ({ failure }) => `The logs could not be read: ${asClause(failure)}.`,
  'log-unbalanced': ({ inserted, erased, present, isClustered }) =>
    `system.part_log shows ${rowsOf(inserted)} inserted and ${grouped(erased)} erased, which does not add up to the ${grouped(present)} present; its entries may have expired${isClustered ? '' : ', or lie on other replicas'}.`,
  'mutation-unknown': ({ rows }) =>
    `Merges erased ${rowsOf(rows)}, but a mutation has rewritten their parts, and query_log does not show whether it deleted them.`,
  'inserts-unlogged': ({ rows }) =>
    `Repeats within one insert cannot be seen for ${rowsOf(rows)}: query_log or query_views_log is not readable, or lacks their inserts.`,
  'inserts-elsewhere': ({ rows }) =>
    `Repeats within one insert cannot be seen for ${rowsOf(rows)} that other replicas took; set the source's cluster.`,
  'inserts-straddle': ({ rows }) =>
    `Inserts that also held other days' rows collapsed ${counted(rows, 'repeat')}, whose day cannot be told.`,
  'out-of-sight': ({ rows, because }, day) =>
    sentences(
      `The engine has erased ${rowsOf(rows)}, which this check leaves out.`,
      ...say([because], day),
      `The ingestion check is the judge of replays here${day.checks.ingestion ? '' : ', and it needs the kafka and partLog stages'}.`,
      `A producer's replay shows only ${day.pipeline.kafka?.key ? 'if its messages equal the first ones' : 'with kafka.key'}.`,
    ),
  unplaced: ({ rows, placed, because }, day) =>
    sentences(
      `The engine erases ${rowsOf(rows)} as it merges.`,
      placed > 0 && `At least ${grouped(placed)} of them are this day's repeats.`,
      placed < rows &&
        say([because], day)
          .join()
          .replace(/^They/, placed > 0 ? 'The others' : 'They'),
    ),
  versioned: 'They need not be repeats: the stage has a version, and an update erases a row too.',
  keyless: 'They need not be repeats: the stage has no key.',
  'takes-deletes': 'They need not be repeats: the table takes deletes.',
  expires: 'They need not be repeats: the table expires or thins out its rows.',
  'mixes-keys': ({ sortingKey }) =>
    `They need not be repeats: the table collapses rows by (${sortingKey.join(', ')}), which is not the key.`,
  'other-days': "They need not be repeats: the window's partitions also hold other days.",
  'rows-deleted': 'They need not be repeats: rows were deleted.',
  'roll-up': 'They need not be repeats: the table adds up its rows, and no raw stage says that each key comes once.',

  unreadable: ({ stages }, { errors }) =>
    sentences(...errors.filter(({ stage }) => stages.includes(stage)).map(describeStageError)),
  empty: ({ stages }, { pipeline }) =>
    `There are no rows in ${stages.map((stage) => SIDES[stage]).join(' or ')}${pipeline.allowEmpty ? ', which this pipeline allows' : '. If an empty day is normal here, set allowEmpty'}.`,
  totals,
  'row-counts-differ': ({ rows }, { pipeline }) =>
    `The row counts differ by ${grouped(rows)}; the limit is ${grouped(pipeline.thresholds.deviation.rows ?? 0)}.`,
  'books-empty': 'The books have no rows.',
  'dashboard-empty': 'The dashboard has no rows.',
  'loss-nets-to-zero': ({ rows }) =>
    `The books' sales and refunds net to zero, which hides that ${rowsOf(rows)} never arrived.`,
  'null-amounts': ({ stage, rows }) => `In ${SIDES[stage]}, the amount is missing from ${rowsOf(rows)}.`,
  'no-common-key': (_, day) =>
    `${noCommonKey(day)} If they write the same keys in two ways, give one stage a key expression that matches the other.`,
  'keys-unfinished': (_, { comparison }) =>
    `The comparison of keys did not finish, so only the totals were judged: ${comparison?.unfinished}.`,
  'keys-differ': (_, day) => differingKeys(day),
  'over-rows': ({ rows }) => `The limit is ${rowsOf(rows)}.`,
  'over-amount': ({ amount, currency }, { pipeline }) =>
    `The duplicates are worth ${money(amount, currency)}; the limit is ${grouped(pipeline.thresholds.duplicates.amount ?? '')}.`,
  'under-min-rows': ({ rows }) => `A difference of under ${rowsOf(rows)} does not fail.`,

  'looks-shifted':
    "About as many keys are extra as are missing, and Kafka is not short of the books: check each stage's timezone and time column before sending any row again.",
  'hop-needs-stages': 'Telling the producer from the sink takes the kafka and partLog stages.',
  'hop-needs-key': 'Counts cannot place these rows; with kafka.key, they are looked up in Kafka.',
  'lookup-inconclusive': (_, day) => `The missing keys could not be traced: ${lookupDoubt(day)}.`,
  'surplus-gone': 'The table holds none of the surplus: it has been repaired, or never kept it.',
  'no-cause': 'The evidence fits no known cause.',
  'warnings-only': 'There are early warnings, but the evidence proves no known cause.',
  'minor-only': 'What is named explains under a tenth of the fault.',
  'loss-unexplained': ({ rows }) =>
    `What is named explains only repeats; no known cause fits the ${counted(rows, 'missing row')}.`,
  uninvestigated: ({ subject, failure }) => `${SUBJECTS[subject]}: ${asClause(failure)}.`,
};

function wordsFor<Code extends ReasonCode>(reason: Reason<Code>, day: Day): string {
  const words: Words<Code> = WORDS[reason.code];
  return typeof words === 'string' ? words : words(reason, day);
}

export function say(reasons: Reason[], day: Day): string[] {
  return [...new Set(reasons.map((reason) => wordsFor(reason, day)))].filter(Boolean);
}
