import { counted, grouped } from '../../model/figures.ts';
import type { CheckFinding } from '../../model/findings.ts';
import { those } from '../../model/lists.ts';
import { QUALIFIERS } from '../phrases.ts';
import type { Day } from './day.ts';
import { say } from './reasons.ts';
import { accuracyOf } from './stages.ts';

export function ingestionCounts(
  { ruling }: CheckFinding,
  { stages: { kafka }, flow: { inserted } }: Day,
): string | undefined {
  if (!kafka || !inserted) return undefined;
  const counts = `Kafka received ${QUALIFIERS[kafka.accuracy]}${counted(kafka.rows, 'row')} and ClickHouse inserted ${QUALIFIERS[accuracyOf(inserted)]}${grouped(inserted.value)}`;
  const gap = inserted.value - kafka.rows;
  if (ruling === 'undecided') return `${counts}, which does not settle the check.`;
  return gap === 0 ? `${counts}.` : `${counts}: ${grouped(Math.abs(gap))} ${gap < 0 ? 'fewer' : 'more'}.`;
}

export function sinkRemarks({ ruling }: CheckFinding, day: Day): string[] {
  const {
    lag,
    lagUnknown,
    stages: { kafka, partLog },
  } = day;
  return those(
    !!lag?.windowRows && `The sink has not yet read ${counted(lag.windowRows, 'row')} of this window.`,
    !!lag?.expiredRows && `Retention deleted about ${counted(lag.expiredRows, 'row')} before the sink read them.`,
    !!lagUnknown && `The sink's lag is not known: ${lagUnknown}.`,
    !!kafka?.abortedRows && `Aborted transactions (${counted(kafka.abortedRows, 'row')}) are left out.`,
    !!partLog?.droppedRetryRows &&
      `Retries that ClickHouse dropped (${counted(partLog.droppedRetryRows, 'row')}) are left out.`,
    ...(ruling === 'pass' ? [] : say([...(kafka?.notes ?? []), ...(partLog?.notes ?? [])], day)),
  );
}
