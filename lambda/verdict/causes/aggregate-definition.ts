import Big from 'big.js';
import { subtract } from '../../model/figures.ts';
import type { Deviation } from '../../model/flow.ts';
import { sharesRows } from '../../model/pipeline.ts';
import { amountIn } from '../../model/report.ts';
import { couldAccountFor, departures, insertedRepeats } from './excess.ts';
import { type CauseRule, type Facts, type Suspicion, seesEveryRepeat } from './facts.ts';

/** The raw rows agree when all that is wrong with them is under a tenth of the aggregate's difference. */
function rawAgrees(
  { total, raw: inRaw }: Deviation,
  { stages: { business, raw }, bridge, comparison, checks }: Facts,
): boolean {
  if (inRaw === undefined)
    return !raw?.finerGrain && raw?.rows === business?.rows && checks.duplicates?.ruling === 'pass';
  const lines = comparison?.against === 'raw' ? bridge.find(({ currency }) => currency === total.currency) : undefined;
  const faults = [
    subtract(inRaw, total.books),
    amountIn(raw?.repeatedAmounts, total.currency),
    ...(lines ? [lines.missing.amount, lines.extra.amount, lines.changed.amount] : []),
  ];
  return faults.every((fault) => Big(fault).abs().times(10).lte(Big(total.net).abs()));
}

/** Raw rows that agree only because their engine merged the repeats away say nothing of the formula. */
function repeatsAreRuledOut(deviation: Deviation, facts: Facts): boolean {
  // One table read in two ways: whatever its merges did, they did to both.
  if (sharesRows(facts.pipeline) && deviation.raw !== undefined) return true;
  const hidden = insertedRepeats(facts) - (facts.stages.raw?.repeatedRows ?? 0);
  return seesEveryRepeat(facts) && !couldAccountFor(hidden, deviation, facts);
}

export default {
  hop: 'aggregate',
  kind: 'fault',
  find(facts): Suspicion {
    if (!facts.stages.raw) return undefined;
    const deviations = departures(facts).filter((one) => rawAgrees(one, facts) && repeatsAreRuledOut(one, facts));
    return deviations[0] && { basis: deviations[0].raw === undefined ? 'inferred' : 'observed', deviations };
  },
} satisfies CauseRule;
