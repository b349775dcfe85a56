import Big from 'big.js';
import { counted } from '../../model/figures.ts';
import { amountIn, type Cause } from '../../model/report.ts';
import {
  couldAccountFor,
  departures,
  distance,
  type Figures,
  hiddenRepeats,
  seesEveryRepeat,
  sharesRows,
} from './excess.ts';
import type { Facts } from './facts.ts';

/** The raw rows agree when all that is wrong with them is under a tenth of the aggregate's difference. */
function rawAgrees(figures: Figures, { stages: { business, raw }, bridge, comparison, checks }: Facts): boolean {
  if (figures.raw === undefined)
    return !raw?.finerGrain && raw?.rows === business?.rows && checks.duplicates?.verdict === 'pass';
  const lines =
    comparison?.against === 'raw' ? bridge.find(({ currency }) => currency === figures.currency) : undefined;
  const faults = [
    distance(figures.raw, figures.books),
    amountIn(raw?.repeatedAmounts, figures.currency),
    ...(lines ? [lines.missing.amount, lines.extra.amount, lines.changed.amount] : []),
  ];
  return faults.every((fault) => Big(fault).abs().times(10).lte(distance(figures.aggregate, figures.books)));
}

/** Raw rows that agree only because their engine merged the repeats away say nothing of the formula. */
function repeatsAreRuledOut(figures: Figures, facts: Facts): boolean {
  // One table read in two ways: whatever its merges did, they did to both.
  if (sharesRows(facts) && figures.raw !== undefined) return true;
  return seesEveryRepeat(facts) && !couldAccountFor(hiddenRepeats(facts), figures, facts);
}

export function aggregateDefinition(facts: Facts): Cause | undefined {
  const { business, raw, aggregate, partLog } = facts.stages;
  if (!business || !raw || !aggregate || facts.checks.deviation?.verdict === 'pass') return undefined;
  const wrong = departures(facts).filter((figures) => rawAgrees(figures, facts) && repeatsAreRuledOut(figures, facts));
  const [first] = wrong;
  if (!first) return undefined;

  const isByRows = first.raw === undefined;
  const droppedRetries = sharesRows(facts) ? 0 : (partLog?.droppedRetryRows ?? 0);
  return {
    id: 'aggregate-definition',
    summary: `The raw rows agree with the books, but the aggregate shows ${first.show(first.aggregate)} where they have ${first.show(first.books)}.`,
    basis: isByRows ? 'inferred' : 'observed',
    evidence: [
      ...wrong
        .slice(0, 3)
        .map(
          ({ books, raw: inRaw, aggregate: shown, show }) =>
            `The books hold ${show(books)}, ${inRaw === undefined ? '' : `the raw rows ${show(inRaw)}, `}and the aggregate ${show(shown)}.`,
        ),
      ...(isByRows
        ? [`The raw rows agree in number (${counted(raw.rows, 'row')}); their amounts could not be compared.`]
        : []),
      ...(droppedRetries > 0
        ? [`The table dropped retries of ${counted(droppedRetries, 'row')}, which its views may still have been given.`]
        : []),
      ...aggregate.doubts,
    ],
    ruledOut: ['Lost or repeated raw rows do not account for the difference.'],
    nextSteps: [
      sharesRows(facts)
        ? "Compare the aggregate's amount, where and time with the raw stage's, and check that the table's ORDER BY tells every row apart: FINAL keeps one row for each."
        : "Compare the aggregate's definition with the books': its filter, the sign of refunds, its unit, its time zone and any join.",
      ...(droppedRetries > 0
        ? ["Set deduplicate_blocks_in_dependent_materialized_views, and give the view's table a deduplication window."]
        : []),
      'Once the definition is right, rebuild the day from the raw rows; a materialized view does not revisit old inserts.',
    ],
  };
}
