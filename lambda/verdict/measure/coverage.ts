// The warehouse against the books, beyond the main amount: further sums, slices and columns.
import type { Evidence, SliceEvidence } from '../../model/evidence.ts';
import type { Sliced } from '../../model/flow.ts';
import { amountIn, type MeasureTotal, type SlicedDimension } from '../../model/report.ts';
import { sideBySide } from '../../model/slices.ts';

/** Each measure in each currency that either side has. */
export function measureSums({ stages: { business, aggregate }, pipeline }: Evidence): MeasureTotal[] {
  if (!business || !aggregate || pipeline.skip?.includes('deviation')) return [];
  return (business.measures ?? []).flatMap(({ name, amounts, grossAmounts }) => {
    const others = aggregate.measures?.find((other) => other.name === name)?.amounts ?? [];
    return [...new Set([...amounts, ...others].map(({ currency }) => currency))].sort().map((currency) => {
      const figures = sideBySide(amountIn(amounts, currency), amountIn(others, currency));
      return { name, currency, ...figures, ...(grossAmounts && { base: amountIn(grossAmounts, currency) }) };
    });
  });
}

function whyNotCompared(sliced: SliceEvidence, { stages }: Evidence): SlicedDimension['notCompared'] {
  if (sliced.isOverLimit) return 'too-many';
  if (sliced.failure !== undefined) return 'unread';
  // Books that lack only later changes, and agree, did so after the day had ended.
  const isHarmless = (role: string): boolean =>
    role === 'business' && !!stages.business?.stale?.isPastEnd && sliced.differing === 0;
  return sliced.stale.every(isHarmless) ? undefined : 'stale';
}

/** What a stale replica says of its slices is left out. */
export function measureSlices(evidence: Evidence): Sliced[] {
  return (evidence.slices ?? []).map((sliced) => {
    const notCompared = whyNotCompared(sliced, evidence);
    return notCompared ? { ...sliced, slices: 0, differing: 0, listed: [], gross: [], notCompared } : sliced;
  });
}
