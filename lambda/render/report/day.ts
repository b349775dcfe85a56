import type { Evidence } from '../../model/evidence.ts';
import type { CauseFinding, Findings } from '../../model/findings.ts';

/** What the words for one day may draw their figures from. */
export type Day = Evidence & Findings;

/** Whole sentences; one that does not apply is false or undefined. */
type Sentences = (string | false | undefined)[];

export type CauseWords = (
  finding: CauseFinding,
  day: Day,
) => { summary: string; evidence: Sentences; ruledOut?: Sentences; nextSteps: Sentences };
