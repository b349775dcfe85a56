import { beyondNoise, type Count, EDGE_NOISE, exactly, less, sum, term, upTo } from '../../model/count.ts';
import type { Evidence } from '../../model/evidence.ts';
import { ratio } from '../../model/figures.ts';
import type { Findings, Judgement } from '../../model/findings.ts';
import type { Reason } from '../../model/reasons.ts';
import { judge, worstOf } from '../judge.ts';
import { failedBefore, rowsOwed } from '../measure/earlier.ts';
import { deletedOffsets, rowsOfMessages } from '../measure/sent.ts';
import { because, type CheckRule, empty, type Ruled, unreadable } from './check.ts';

type Hold = (gap: Count) => Judgement;

const erasedRows = ({ merges }: Evidence): number =>
  merges && 'erasedRows' in merges ? merges.erasedRows + (merges.sends?.collapsed ?? 0) : 0;

/** part_log shows a replay or a loss for ever, so a day can fail by it although its table has been put right. */
function asRepaired(evidence: Evidence, gap: Count, agreesWithBooks: boolean): Partial<Ruled> | undefined {
  // Merges alone may have hidden a surplus, and only the books can show that a loss was made up.
  const isShown = gap.value > 0 ? erasedRows(evidence) === 0 : agreesWithBooks;
  if (!isShown || evidence.lag || !failedBefore(evidence.earlier?.own)) return undefined;
  return { ...because('warn', { code: 'repaired' }), repaired: true };
}

/** Rows that someone inserts to make up an earlier day's loss are logged on a day whose own rows are right. */
function asRefill(evidence: Evidence, gap: Count, hold: Hold, agreesWithBooks: boolean): Partial<Ruled> | undefined {
  if (gap.value <= 0) return undefined;
  const week = evidence.earlier?.week ?? [];
  const rows = rowsOwed(week);
  if (rows > 0 && hold(less(gap, exactly(Math.min(rows, gap.value)))).ruling !== 'fail')
    return agreesWithBooks
      ? {
          ...because('warn', { code: 'refilled', rows, mayBeReplay: erasedRows(evidence) >= gap.value }),
          repaired: true,
        }
      : because('undecided', { code: 'may-be-refill', rows }, 'compared-keys');
  return week.includes('unreadable')
    ? because('undecided', { code: 'earlier-report-unread' }, 'earlier-reports')
    : undefined;
}

/** Offsets that retention has deleted are taken for messages, yet a burst of tombstones may have been among them. */
function withDeletedOffsets(
  { stages: { kafka }, lag }: Evidence,
  gap: Count,
  hold: Hold,
  agreesWithBooks: boolean,
): Partial<Ruled> | undefined {
  if (!kafka || lag || kafka.method === 'offsets' || kafka.accuracy !== 'exact' || gap.value >= 0) return undefined;
  const assumed: Reason = { code: 'offsets-taken-for-messages', offsets: deletedOffsets(kafka) };
  const { ruling, needs } = hold(
    sum(gap, term(assumed, upTo(rowsOfMessages(kafka, assumed.offsets)), 'longer-retention')),
  );
  if (ruling === 'fail') return undefined;
  return agreesWithBooks
    ? { ruling, needs, reasons: [assumed, { code: 'may-be-tombstones' }] }
    : { reasons: [assumed] };
}

const booksConfirm = ({ pipeline }: Evidence, { deviation, duplicates }: Findings['checks']): boolean =>
  deviation?.ruling === 'pass' && (duplicates?.ruling === 'pass' || !!pipeline.skip?.includes('duplicates'));

function excuse(evidence: Evidence, gap: Count, hold: Hold, earlier: Findings['checks']): Partial<Ruled> | undefined {
  const { deviation, duplicates } = earlier;
  const agreesWithBooks = booksConfirm(evidence, earlier);
  // The books alone show that a loss was made up, but not that a surplus is gone.
  const isTableRight =
    (duplicates?.ruling === 'pass' && (deviation?.ruling ?? 'pass') === 'pass') || (agreesWithBooks && gap.value < 0);
  const mayAgree = deviation !== undefined && deviation.ruling !== 'fail' && duplicates?.ruling !== 'fail';
  return (
    (isTableRight ? asRepaired(evidence, gap, agreesWithBooks) : undefined) ??
    (mayAgree ? asRefill(evidence, gap, hold, agreesWithBooks) : undefined) ??
    withDeletedOffsets(evidence, gap, hold, agreesWithBooks)
  );
}

export const ingestion: CheckRule = {
  limits: ({ thresholds }) => ({ below: thresholds.ingestion.short, above: thresholds.ingestion.over }),
  rule(evidence, { sent, inserted, gainedBySink: gap, unread, late }, earlier): Ruled {
    const { pipeline, stages, lag, lagUnknown } = evidence;
    if (!sent || !inserted || !gap) return unreadable('kafka', 'partLog');
    if (stages.kafka?.accuracy === 'exact' && stages.kafka.rows === 0 && inserted.value === 0) {
      // A feed that stood still all day sends the day's rows on a later one.
      const cameLater =
        !!stages.business?.rows && earlier.deviation?.ruling === 'pass' && failedBefore(evidence.earlier?.own);
      return cameLater && !pipeline.allowEmpty
        ? { ...because('warn', { code: 'repaired' }), repaired: true }
        : empty(pipeline, 'kafka', 'partLog');
    }

    const { short: below, over: above, minRows } = pipeline.thresholds.ingestion;
    const hold: Hold = (count) => judge(count, { below, above, noise: EDGE_NOISE }, sent);
    const isStalled = unread && judge(unread.count, { below }, unread.base).ruling === 'fail';
    const uncommitted = lag?.withinCommitInterval ? 0 : (lag?.windowRows ?? 0);
    const mayLag = lagUnknown !== undefined || beyondNoise(uncommitted, sent.value);
    // Rows that came late have come, if the books find them all in the table.
    const mayBeBehind = booksConfirm(evidence, earlier) ? mayLag && gap.value !== 0 : mayLag || late !== undefined;
    const judged = worstOf(
      { reasons: gap.terms.map(({ reason }) => reason) },
      hold(gap),
      isStalled && { ruling: 'fail' },
      mayBeBehind && { ruling: 'warn' },
    );

    const isFloor = stages.kafka?.accuracy === 'atLeast' || inserted.possible.high === Infinity;
    const blocked = lag?.blockedRows ?? 0;
    const value = judged.ruling === 'undecided' && isFloor ? null : ratio(gap.value - blocked, sent.value + blocked);
    if (judged.ruling !== 'fail') return { ...judged, value };

    const proven = Math.max(gap.possible.low, -gap.possible.high, isStalled ? -unread.count.value : 0);
    const excused =
      proven < minRows
        ? because('warn', { code: 'under-min-rows', rows: minRows })
        : excuse(evidence, gap, hold, earlier);
    return { ...judged, ...excused, reasons: [...judged.reasons, ...(excused?.reasons ?? [])], value };
  },
};
