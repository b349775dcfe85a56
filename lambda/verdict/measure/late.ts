// part_log dates a row by its insert, so a sink that was behind leaves one window short and a later one over.
// Only a comparison that runs from the stall's start tells that from a loss and a replay.
import { between, beyondNoise, type Count, sum, term } from '../../model/count.ts';
import type { Evidence } from '../../model/evidence.ts';
import type { KafkaTotals, LateRows, LoggedDay, Report } from '../../model/report.ts';
import { isoInstant, type Window } from '../../model/window.ts';

export const loggedDay = ({ from, to }: Window, { rows, tombstones }: KafkaTotals, inserted: number): LoggedDay => ({
  from: isoInstant(from),
  to: isoInstant(to),
  sent: rows,
  inserted,
  ...(tombstones && { tombstones }),
});

/** A day on which nothing was sent or inserted says nothing of a stall around it. */
export const isIdle = ({ sent, inserted }: LoggedDay): boolean => sent === 0 && inserted === 0;
export const balances = (day: LoggedDay): boolean => !isIdle(day) && !beyondNoise(day.sent - day.inserted, day.sent);

/** What a day's report says. Where its count is only a floor, the rows that the sink had not read were owed at least. */
export function recalledDay(window: Window, { stages: { kafka, partLog } }: Report): LoggedDay | undefined {
  if (!kafka || !partLog) return undefined;
  const day = loggedDay(window, kafka, partLog.rows);
  const isCounted = kafka.accuracy === 'exact' || kafka.accuracy === 'estimate';
  return isCounted ? day : { ...day, sent: partLog.rows + (kafka.lag?.windowRows ?? 0) };
}

/** Whether the sink was found behind in that report, or found to have been. */
export function showsStall(report: Report | undefined): boolean {
  const { lag, late, heldBack } = report?.stages.kafka ?? {};
  return Boolean(lag?.windowRows || late || heldBack);
}

export const showsLoss = (report: Report | undefined): boolean =>
  !showsStall(report) && !!report?.causes.some(({ id }) => id === 'sink-loss');

/** Of the shortfalls, or with a sign of -1 the surpluses; so a fault beyond the stall's two ends changes nothing. */
export function largestRunningSum(days: LoggedDay[], sign: 1 | -1): number {
  let [running, largest] = [0, 0];
  for (const { sent, inserted } of days) {
    running += sign * (sent - inserted);
    largest = Math.max(largest, running);
  }
  return largest;
}

/** A sink that writes a row for each tombstone owed those too. */
export function mostOwedBy(days: LoggedDay[]): number {
  const withTombstones = days.map((day) => ({ ...day, sent: day.sent + (day.tombstones ?? 0) }));
  return largestRunningSum(withTombstones, 1);
}

/** The day's shortfall beyond the sink's lag, or less than 0 its surplus. It is 0 where no stall could be shown. */
export function unexplainedRows({ pipeline, stages: { kafka, partLog }, lag, lagUnknown }: Evidence): number {
  if (!pipeline.kafka?.group || lagUnknown !== undefined || !kafka || !partLog) return 0;
  const { rows, accuracy, interval } = kafka;
  const fitsEstimate = interval && partLog.rows >= interval.low && partLog.rows <= (interval.high ?? Infinity);
  if ((accuracy !== 'exact' && accuracy !== 'estimate') || fitsEstimate) return 0;
  const shortfall = rows - partLog.rows;
  const unexplained = shortfall > 0 ? Math.max(shortfall - (lag?.windowRows ?? 0), 0) : shortfall;
  return beyondNoise(unexplained, rows) ? unexplained : 0;
}

/** `shift` moves the inserted rows to the day on which Kafka received them. */
export function measureLate(evidence: Evidence): { late?: LateRows; shift?: Count } {
  const { daysBeside, window, stages } = evidence;
  const { kafka, partLog } = stages;
  if (!daysBeside || !kafka || !partLog) return {};
  const { before, after, lacksReport } = daysBeside;
  const unexplained = unexplainedRows(evidence);
  const carriedIn = Math.max(Math.min(mostOwedBy(before), -unexplained), 0);
  // The sink reads in order, so what it made up went first to the earlier days.
  const insertedLater = Math.max(Math.min(largestRunningSum(after, -1) - largestRunningSum(before, 1), unexplained), 0);
  if (lacksReport) {
    const possible = between(Math.min(unexplained, 0), insertedLater);
    return { shift: term({ code: 'earlier-report-unread' }, { possible }, 'earlier-reports') };
  }
  if (!beyondNoise(carriedIn + insertedLater, kafka.rows)) return {};

  const own = {
    ...window,
    sent: kafka.rows,
    inserted: partLog.rows,
    ...(kafka.tombstones && { tombstones: kafka.tombstones }),
  };
  return {
    late: { carriedIn, insertedLater, ledger: [...before.toReversed(), own, ...after] },
    shift: sum(
      carriedIn > 0 && term({ code: 'carried-in', rows: carriedIn }, { value: -carriedIn }),
      insertedLater > 0 && term({ code: 'inserted-later', rows: insertedLater }, { value: insertedLater }),
    ),
  };
}
