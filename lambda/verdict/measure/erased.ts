// How many of the rows that a merging engine has erased were repeats of this day's.

import { between, beyondNoise, type Count, type Range, sum, term, upTo } from '../../model/count.ts';
import type { Evidence, MergeEvidence, Merges, TableEvidence } from '../../model/evidence.ts';
import { exceeds } from '../../model/figures.ts';
import type { Erased } from '../../model/flow.ts';
import { those } from '../../model/lists.ts';
import type { Need } from '../../model/needs.ts';
import { runnableChecks } from '../../model/pipeline.ts';
import type { Reason } from '../../model/reasons.ts';
import { rowsShort } from './books.ts';
import { droppedRepeats, repeatsInSums, sumsRows } from './summed.ts';

interface Erasure {
  erased?: Erased;
  /** The repeats that the logs count, among all the window's rows whatever the stage's `where`. */
  logged: Count;
  /** Those that only the books show. */
  dropped: Count;
}

export const NOTHING_ERASED: Erasure = { logged: sum(), dropped: sum() };

/** Of `rows` that need not be repeats, `likely` are, and its low end certainly. */
export function unplaced(because: Reason, rows: number, likely: Range, need: Need): Count {
  const reason: Reason = { code: 'unplaced', because, rows, placed: likely.low };
  return rows === 0 ? sum() : term(reason, { value: likely.low, likely, possible: between(likely.low, rows) }, need);
}

function unknown(need: Need, ...because: Reason[]): Erasure {
  const logged = term({ code: 'erasures-unseen', because }, upTo(Infinity), need);
  return { ...NOTHING_ERASED, logged, erased: { meaning: 'unknown', rows: 0, notes: because } };
}

/** Why erased rows need not be this day's repeats, and what would tell. */
function doubtsOf({ pipeline }: Evidence, { design, otherDays, tookDeletes }: Merges): [Reason, Need][] {
  const { key, version, deleted } = pipeline.raw ?? {};
  const { takesDeletes, expires, keepsKeysApart, sortingKey } = design;
  return those<[Reason, Need]>(
    !!version && [{ code: 'versioned' }, 'kafka-stages'],
    (!!deleted || takesDeletes) && [{ code: 'takes-deletes' }, 'kafka-stages'],
    !key && [{ code: 'keyless' }, 'row-key'],
    expires && [{ code: 'expires' }, 'raw-table'],
    !keepsKeysApart && [{ code: 'mixes-keys', sortingKey }, 'raw-table'],
    otherDays && [{ code: 'other-days' }, 'daily-partitions'],
    tookDeletes === true && [{ code: 'rows-deleted' }, 'raw-table'],
  );
}

/** An update and a replay leave the same log. A stage that declares updates, or whose replays Kafka would show, expects some. */
function isOutOfSight({ pipeline, stages }: Evidence, { design }: Merges): boolean {
  const erasesByDesign = design.takesDeletes || (!stages.business && sumsRows(stages.raw));
  const showsReplays = pipeline.kafka?.key && runnableChecks(pipeline).includes('ingestion');
  return Boolean(pipeline.raw?.version || pipeline.raw?.deleted || (erasesByDesign && showsReplays));
}

/** The repeats that are certain, and the most that are likely, among `rows` that are in doubt. */
function placeInDay(evidence: Evidence, merges: Merges, rows: number, doubts: number): Range {
  const { raw } = evidence.stages;
  const { otherDays, erasedRows, design, tookDeletes } = merges;
  if (sumsRows(raw) && evidence.stages.business) return repeatsInSums(evidence, rows, raw?.repeatedRows);

  const { ownRowsInserted = 0, unaccountedRows = erasedRows } = otherDays ?? {};
  // Where no other row can leave, what was inserted of this day and is not there was a repeat.
  const inserted = doubts === 1 && /Replacing/.test(raw?.engine ?? '') ? ownRowsInserted - merges.rows : 0;
  const low = Math.max(Math.min(inserted, erasedRows), 0);

  // The day's repeats are among what came since it began, unless less came than is there: then rows are written ahead.
  const sinceStart = beyondNoise(unaccountedRows, merges.rows) ? unaccountedRows : 0;
  const earlier = sinceStart < 0 ? 0 : Math.max(erasedRows - sinceStart, 0);
  // A row that expired, was deleted or met another key's is missing against the books.
  const left = design.expires || !design.keepsKeysApart || tookDeletes ? (rowsShort(evidence) ?? 0) : 0;
  return between(low, Math.max(rows - earlier - left, low));
}

function inDoubt(evidence: Evidence, merges: Merges, doubts: [Reason, Need][], unseen: Reason[]): Erasure {
  const { erasedRows, sends, fetchedRows, matchingRows } = merges;
  // A log that cannot be read is missing evidence. One that lacks some inserts, such as the last seconds', is usual.
  if (!sends || fetchedRows > 0) return unknown('system-logs', ...unseen);
  const [[because, need]] = doubts as [[Reason, Need]];
  const { pipeline, stages } = evidence;
  const hiddenByFinal = pipeline.raw?.version ? 0 : Math.max(matchingRows - (stages.raw?.rows ?? 0), 0);
  const rows = erasedRows + sends.collapsed + sends.straddling + (sends.besideRetries ?? 0) + hiddenByFinal;
  const { low, high } = placeInDay(evidence, merges, rows, doubts.length);
  const isExpected = isOutOfSight(evidence, merges);
  const count =
    isExpected && low === 0 && rows > 0
      ? term({ code: 'out-of-sight', because, rows }, { ...upTo(rows), likely: between(0, 0) })
      : unplaced(because, rows, between(low, isExpected ? low : high), need);

  const isUsual =
    isExpected || sumsRows(stages.raw) || !exceeds(sends.unseen, merges.rows, pipeline.thresholds.duplicates.ratio);
  const unlogged = unseen.map((reason) =>
    term(reason, { ...upTo(Infinity), ...(isUsual && { likely: between(0, 0) }) }, 'system-logs'),
  );
  const notes: Reason[] = [because, ...unseen];
  // The books show only the stage's own rows, and the logs those that `where` leaves out too.
  const [logged, dropped] = sumsRows(stages.raw) ? [sum(), count] : [count, sum()];
  const filteredRows = merges.rows - matchingRows;
  return {
    logged: sum(logged, ...unlogged),
    dropped,
    erased: { meaning: 'upperBound', rows, ...(low > 0 && { filteredRows }), notes },
  };
}

export function measureErased(evidence: Evidence, merges: MergeEvidence): Erasure {
  if ('unknown' in merges)
    return unknown(
      ['behind-query', 'engines-differ'].includes(merges.unknown.code) ? 'raw-table' : 'system-logs',
      merges.unknown,
    );
  if (merges.rows === 0) return { ...NOTHING_ERASED, erased: { meaning: 'repeats', rows: 0, notes: [] } };
  const raw = evidence.stages.raw as TableEvidence;
  const { erasedRows, fetchedRows, matchingRows } = merges;
  const { collapsed, straddling, unseen } = merges.sends ?? { collapsed: 0, straddling: 0, unseen: merges.rows };
  const notes = those<Reason>(
    unseen > 0 && { code: 'inserts-unlogged', rows: unseen },
    fetchedRows > 0 && { code: 'inserts-elsewhere', rows: fetchedRows },
  );
  const doubts = doubtsOf(evidence, merges);
  if (doubts.length > 0) return inDoubt(evidence, merges, doubts, notes);
  if (merges.tookDeletes === null && erasedRows > 0)
    return unknown('system-logs', { code: 'mutation-unknown', rows: erasedRows });

  // The raw stage has already counted as repeats the rows that were merged away since it was read.
  const merged = Math.max(erasedRows - Math.max(raw.rows - matchingRows, 0), 0);
  const filteredRows = merges.rows - matchingRows;
  const unlogged = notes.map((reason) => term(reason, upTo(Infinity), 'system-logs'));
  const retried = merges.sends?.besideRetries ?? 0;
  const mayBeRetries = retried > 0 && term({ code: 'beside-retries', rows: retried }, upTo(retried), 'raw-table');
  const mergedAway = (rows: number): Count | false => rows > 0 && term({ code: 'merged-away', rows }, { value: rows });
  if (/Summing/.test(raw.engine ?? '')) {
    const all = merged + collapsed + straddling;
    const { low, high } = droppedRepeats(evidence, all, filteredRows);
    const [rows, rest] = [Math.min(merged, low), all - low];
    const ranges = { ...upTo(rest), likely: between(0, high - low) };
    return {
      erased: { meaning: 'repeats', rows, zeroOrRepeatedRows: all - rows, filteredRows, notes },
      logged: sum(...unlogged, mayBeRetries),
      dropped: sum(
        mergedAway(low),
        rest > 0 && term({ code: 'zero-or-repeat', rows: rest, inMerges: merged > rows }, ranges, 'compared-keys'),
      ),
    };
  }
  const rows = merged + collapsed;
  const straddles: Reason | false = straddling > 0 && { code: 'inserts-straddle', rows: straddling };
  return {
    erased: { meaning: 'repeats', rows, filteredRows, notes: those(...notes, straddles) },
    logged: sum(
      mergedAway(rows),
      ...unlogged,
      mayBeRetries,
      straddles && term(straddles, upTo(straddling), 'kafka-stages'),
    ),
    dropped: sum(),
  };
}
