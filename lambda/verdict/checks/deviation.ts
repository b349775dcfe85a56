import Big from 'big.js';
import { comparability } from '../../model/comparable.ts';
import { exceeds, ratio, subtract } from '../../model/decimal.ts';
import { counted, grouped, money } from '../../model/figures.ts';
import type { Pipeline, Thresholds } from '../../model/pipeline.ts';
import {
  amountIn,
  type Check,
  currenciesOf,
  type Report,
  type StageError,
  type Stages,
  severity,
  type TableEvidence,
  type Verdict,
  worstVerdict,
} from '../../model/report.ts';
import { agreement, keyWarnings } from './deviation-keys.ts';
import { empty, finding, sentences, unreadable } from './finding.ts';

type Threshold = Thresholds['deviation'];

interface Comparison {
  verdict: Verdict;
  value: string | null;
  summary: string;
}

interface Totals {
  books: string;
  dashboard: string;
  base: string;
  spell(figure: string): string;
}

function compare({ books, dashboard, base, spell }: Totals, threshold: Threshold): Comparison {
  const difference = subtract(dashboard, books);
  const gap = difference.replace('-', '');
  const value = ratio(difference, base);
  if (Big(gap).eq(0))
    return { verdict: 'pass', value, summary: `The dashboard and the books both show ${spell(books)}.` };

  const overAmount = threshold.amount !== undefined && Big(gap).gt(threshold.amount);
  return {
    verdict: overAmount || exceeds(gap, base, threshold.ratio) ? 'fail' : 'warn',
    value,
    summary: sentences(
      `The dashboard shows ${spell(dashboard)} and the books ${spell(books)}:`,
      `${spell(gap)} too ${Big(difference).gt(0) ? 'high' : 'low'}.`,
      base !== books && `The ratio is taken of the gross ${spell(base)}.`,
      overAmount && `The limit is ${spell(threshold.amount ?? '')}.`,
    ),
  };
}

function totalsToCompare(business: TableEvidence, aggregate: TableEvidence): Totals[] {
  const currencies = currenciesOf([business, aggregate]);
  if (currencies.length === 0) {
    const books = String(business.rows);
    return [{ books, dashboard: String(aggregate.rows), base: books, spell: (rows) => counted(Number(rows), 'row') }];
  }
  return currencies.map((currency) => ({
    books: amountIn(business.amounts, currency),
    dashboard: amountIn(aggregate.amounts, currency),
    base: amountIn(business.grossAmounts ?? business.amounts, currency),
    spell: (amount) => money(amount, currency),
  }));
}

/** Between equal verdicts the larger ratio is worse; on a base of zero, any difference is the largest. */
function worse(a: Comparison, b: Comparison): Comparison {
  if (a.verdict !== b.verdict) return severity(a.verdict) > severity(b.verdict) ? a : b;
  if (a.value === null || b.value === null) return (a.value === null) === (a.verdict !== 'pass') ? a : b;
  return Big(a.value).abs().gte(Big(b.value).abs()) ? a : b;
}

/** What equal totals can hide. */
function reservations(
  business: TableEvidence,
  aggregate: TableEvidence,
  { rows }: Threshold,
  keyed?: Report['comparison'],
): [Verdict, string][] {
  const found: [Verdict, string][] = [];
  const dropped = keyed?.against === 'aggregate' ? (keyed.droppedZeroKeys ?? 0) : 0;
  const rowGap = Math.abs(aggregate.rows + dropped - business.rows);
  if (rows !== undefined && rowGap > rows) {
    found.push(['fail', `The row counts differ by ${grouped(rowGap)}; the limit is ${grouped(rows)}.`]);
  }
  if (business.rows === 0) found.push(['fail', 'The books have no rows.']);
  // A Summing table drops rows that net to zero, so an empty aggregate alone proves no loss.
  if (aggregate.rows === 0) found.push(['warn', 'The dashboard has no rows.']);
  for (const doubt of aggregate.doubts) found.push(['warn', doubt]);
  const sides = [
    ['business', 'books', business],
    ['aggregate', 'dashboard', aggregate],
  ] as const;
  for (const [role, side, { nullAmounts }] of sides) {
    const hasExample = keyed?.findings.some(({ id, stage }) => id === 'null-amount' && stage === role);
    if (nullAmounts > 0 && !hasExample)
      found.push(['warn', `In the ${side}, the amount is missing from ${counted(nullAmounts, 'row')}.`]);
  }
  return found;
}

export function checkDeviation(
  { business, aggregate }: Stages,
  errors: StageError[],
  pipeline: Pipeline,
  { bridge, comparison }: Pick<Report, 'bridge' | 'comparison'> = { bridge: [] },
): Check {
  const threshold = pipeline.thresholds.deviation;
  const limits = { below: threshold.ratio, above: threshold.ratio };
  if (!business || !aggregate) return unreadable(['business', 'aggregate'], errors, limits);
  if (business.rows === 0 && aggregate.rows === 0)
    return empty('the books or the dashboard', pipeline.allowEmpty, limits);

  const comparisons = totalsToCompare(business, aggregate).map((totals) => compare(totals, threshold));
  const worst = comparisons.reduce(worse);
  const differing = comparisons.filter(({ verdict }) => verdict !== 'pass').length;
  const reserved = reservations(business, aggregate, threshold, comparison);
  const warnings = comparison
    ? keyWarnings(comparison, bridge, business.amounts.length + aggregate.amounts.length > 0)
    : [];
  const check = finding(
    worstVerdict([worst.verdict, warnings.length > 0 ? 'warn' : 'pass', ...reserved.map(([verdict]) => verdict)]),
    worst.value,
    limits,
    sentences(
      worst.summary,
      comparisons.length > 1 && `Currencies that differ: ${differing} of ${comparisons.length}.`,
      ...reserved.map(([, sentence]) => sentence),
      ...warnings,
      comparison && warnings.length === 0 && agreement(comparison),
      comparability(pipeline).whyNot,
      ...(differing > 0 ? new Set([...business.notes, ...aggregate.notes]) : []),
    ),
  );
  // The dashboard's own figure is then not the one that was judged.
  return check.verdict === 'warn' && aggregate.doubts.length > 0 ? { ...check, undecided: true } : check;
}
