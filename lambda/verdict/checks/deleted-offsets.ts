import { counted } from '../../model/figures.ts';
import type { Check, Report, Stages } from '../../model/report.ts';
import { sentences } from './finding.ts';
import { agreesNow } from './repaired.ts';

/** Offsets that retention has deleted are taken for messages, yet a burst of tombstones may have been among them. */
export function allowForDeletedOffsets(ingestion: Check, checks: Report['checks'], { kafka, partLog }: Stages): Check {
  if (ingestion.verdict !== 'fail' || !kafka || !partLog || kafka.lag || kafka.method === 'offsets') return ingestion;
  const deleted = kafka.offsets.reduce(
    (sum, { low, start, end }) => sum + Math.max(Math.min(Number(low), Number(end)) - Number(start), 0),
    0,
  );
  const shortfall = kafka.rows - partLog.rows;
  const deletedRows = Math.ceil((deleted * kafka.rows) / Math.max(kafka.messages, 1));
  if (kafka.accuracy !== 'exact' || shortfall <= 0 || shortfall > deletedRows) return ingestion;

  const assumed = `Retention has deleted ${counted(deleted, 'offset')}, each taken for a message.`;
  if (!checks.deviation || !agreesNow(checks)) return { ...ingestion, summary: sentences(ingestion.summary, assumed) };
  const agrees = 'The day agrees with the books, so some may have been tombstones.';
  return { ...ingestion, verdict: 'warn', undecided: true, summary: sentences(ingestion.summary, assumed, agrees) };
}
