import Big from 'big.js';
import type { Count } from '../../model/count.ts';
import type { Evidence } from '../../model/evidence.ts';
import type { CheckFinding, Findings, Ruling } from '../../model/findings.ts';
import type { Flow } from '../../model/flow.ts';
import type { Need } from '../../model/needs.ts';
import type { Pipeline } from '../../model/pipeline.ts';
import type { Reason } from '../../model/reasons.ts';
import type { Limits, StageName } from '../../model/report.ts';
import { isWorse, judge } from '../judge.ts';

export type Ruled = Omit<CheckFinding, 'limits'>;

export interface CheckRule {
  limits(pipeline: Pipeline): Limits;
  /** `earlier` holds the findings of the checks that come before this one. */
  rule(evidence: Evidence, flow: Flow, earlier: Findings['checks']): Ruled;
}

/** Between equal rulings the larger ratio is worse; on a base of zero, any difference is the largest. */
export function worse<One extends Ruled>(a: One, b: One): One {
  if (a.ruling !== b.ruling) return isWorse(a.ruling, b.ruling) ? a : b;
  if (a.value === null || b.value === null) return (a.value === null) === (a.ruling !== 'pass') ? a : b;
  return Big(a.value).abs().gte(Big(b.value).abs()) ? a : b;
}

/** A ruling on a fact, which is no count. */
export const because = (ruling: Ruling, reason: Reason, ...needs: Need[]): Ruled => ({
  ruling,
  reasons: [reason],
  needs,
  value: null,
});

/** A ruling on a count that is so open that its best figure would mislead. */
export const onlyUndecided = (count: Count): Ruled => ({
  ...judge(count, {}),
  reasons: count.terms.map(({ reason }) => reason),
  value: null,
});

export const unreadable = (...stages: StageName[]): Ruled => because('error', { code: 'unreadable', stages });

/** Two empty sides agree, but more often because the feed stopped or the filter is wrong than because nothing happened. */
export const empty = ({ allowEmpty }: Pipeline, ...stages: StageName[]): Ruled =>
  because(allowEmpty ? 'pass' : 'error', { code: 'empty', stages });
