// Whether the other stages allow a repair that the raw table alone would.
import type { Pipeline } from '../model/pipeline.ts';
import type { Comparison, Investigation, KeyFinding, NoRepair, Stages } from '../model/report.ts';

const FIX_THE_KEY = 'Give the business and raw stages a key that tells every row apart, and run the day again.';

/** Two equal refunds of one order look just like a refund and its repeat. */
function booksObstacle({ business, raw }: Stages, comparison: Comparison | undefined): NoRepair | undefined {
  if (!raw || raw.finerGrain) return undefined;
  if (!business || comparison?.unfinished !== undefined) {
    return {
      reason: 'The books could not be asked whether any of the repeats are genuine.',
      instead: 'Run the day again once they can be read.',
    };
  }
  const inBooks = (wanted: KeyFinding['id']): KeyFinding | undefined =>
    comparison?.findings.find(({ id, stage }) => id === wanted && stage === 'business');
  const shared = inBooks('business-key-not-unique');
  if (shared) return { reason: `Some of the repeats may be genuine. ${shared.summary}`, instead: FIX_THE_KEY };
  const keysAreUnique = comparison !== undefined && !inBooks('null-key');
  if (keysAreUnique || raw.rows - (raw.repeatedRows ?? 0) >= business.rows) return undefined;
  const reason = 'Without its repeats, the table would hold fewer rows than the books, so some may be genuine.';
  return { reason, instead: FIX_THE_KEY };
}

function sinkObstacle({ kafka }: Stages): NoRepair | undefined {
  if (!kafka?.lag?.windowRows) return undefined;
  const reason = 'The sink has yet to write rows of this window, and a swap would lose those that arrive meanwhile.';
  return { reason, instead: 'Run the day again once the sink has caught up.' };
}

export function withdrawUnsafeRepair(
  investigation: Investigation,
  pipeline: Pipeline,
  stages: Stages,
  comparison: Comparison | undefined,
): Investigation {
  const { repair, ...rest } = investigation;
  const noRepair = repair && (sinkObstacle(stages) ?? (pipeline.business && booksObstacle(stages, comparison)));
  return noRepair ? { ...rest, noRepair } : investigation;
}
