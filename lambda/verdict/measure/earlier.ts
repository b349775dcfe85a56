// What earlier reports say of rows that were lost or doubled.
import type { EarlierDay, Stored } from '../../model/evidence.ts';

/** Of a deviation or duplicates check. A decided one has no value where its base is zero. */
export const showsDifference = (check: EarlierDay['checks']['deviation']): boolean =>
  !!check && check.verdict !== 'error' && !check.undecided && Number(check.value ?? 1) !== 0;

/** Whether the day's rows differed in its earlier report, and failed it. */
export function failedBefore(own: Stored<EarlierDay> | undefined): boolean {
  if (typeof own !== 'object') return false;
  const { ingestion, deviation, duplicates } = own.checks;
  const differed = [deviation, duplicates].some(showsDifference);
  // A producer that sends a lost day again leaves Kafka with rows that the day's inserts lack.
  return ingestion?.repaired === true || (differed && [ingestion?.verdict, deviation?.verdict].includes('fail'));
}

/** Of days, newest first: the rows lost, less those that a later day has already had excused. */
export function rowsOwed(days: Stored<EarlierDay>[]): number {
  return days
    .filter((day) => typeof day === 'object')
    .reduceRight((owed, { checks: { ingestion }, gainedBySink, missingKeys }) => {
      const excused = ingestion?.repaired ? Math.max(gainedBySink, 0) : 0;
      const lost = ingestion?.verdict === 'fail' || ingestion?.repaired ? -gainedBySink : 0;
      return Math.max(owed - excused, 0) + Math.max(lost, missingKeys);
    }, 0);
}
