// Whether the other stages allow a repair that the raw table alone would.
import type { Evidence, RepairObstacle } from '../model/evidence.ts';
import type { KeyFinding } from '../model/report.ts';
import { rowsShort } from './measure/books.ts';

/** Two equal refunds of one order look just like a refund and its repeat. */
function booksObstacle(evidence: Evidence): RepairObstacle | undefined {
  const { pipeline, stages, comparison } = evidence;
  if (!pipeline.business || stages.raw?.finerGrain) return undefined;
  if (!stages.business || comparison?.unfinished !== undefined) return { code: 'books-unread' };
  const inBooks = (wanted: KeyFinding['id']): boolean =>
    !!comparison?.findings.some(({ id, stage }) => id === wanted && stage === 'business');
  if (inBooks('business-key-not-unique')) return { code: 'shared-key' };
  const keysAreUnique = comparison !== undefined && !inBooks('null-key');
  return keysAreUnique || !rowsShort(evidence) ? undefined : { code: 'fewer-than-books' };
}

export function safeRepair(evidence: Evidence): Evidence['repair'] {
  const { repair, lag } = evidence;
  if (!repair || 'code' in repair) return repair;
  return lag?.windowRows ? { code: 'sink-behind' } : (booksObstacle(evidence) ?? repair);
}
