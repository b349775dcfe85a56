import Big from 'big.js';
import { add, subtract } from '../../model/decimal.ts';
import { counted, grouped, money } from '../../model/figures.ts';
import { amountIn, type Cause, type Comparison, currenciesOf } from '../../model/report.ts';
import { isZero } from '../../model/totals.ts';
import { aggregateDefinition } from './aggregate-definition.ts';
import { couldAccountFor, departures, hiddenRepeats, seesEveryRepeat, sharesRows } from './excess.ts';
import type { Facts } from './facts.ts';
import { repairStep } from './sink-redelivery.ts';

const MOST_QUOTED = 4;

const signed = (amount: string, currency: string | null): string =>
  `${Big(amount).gt(0) ? '+' : ''}${money(amount, currency)}`;
const doubledOf = (comparison: Comparison | undefined): Comparison['doubled'] =>
  comparison?.doubled.filter(({ payments, refunds }) => !isZero(payments.amount) || !isZero(refunds.amount)) ?? [];

/** Whether the aggregate's keys are whole multiples of the books'. A wrong unit makes every key one, by a power of ten. */
function showsMultiples({ comparison, bridge }: Facts): boolean {
  if (comparison?.against !== 'aggregate' || doubledOf(comparison).length === 0) return false;
  const keysOn = (line: 'duplicated' | 'changed'): number => bridge.reduce((sum, lines) => sum + lines[line].rows, 0);
  const isUnit = comparison.multiples.every(({ multiple }) => /^10+$/.test(String(multiple)));
  return keysOn('duplicated') >= keysOn('changed') && !isUnit;
}

/** Whether the repeats, seen or hidden, reached the aggregate's sums. */
function holdsTheRepeats(facts: Facts): boolean {
  const { stages, comparison, bridge } = facts;
  const { business, raw, aggregate } = stages;
  if (comparison?.against === 'aggregate' && !comparison.unfinished) {
    // A key whose payment was repeated and whose refund was not is no multiple.
    return doubledOf(comparison).length > 0 || bridge.some(({ changed }) => changed.rows > 0);
  }
  const departed = departures(facts);
  if (business && departed.length === 0 && doubledOf(comparison).length === 0) return false;
  const currencies = currenciesOf([raw, aggregate]);
  const equalsRaw =
    currencies.length > 0 &&
    currencies.every((code) => Big(amountIn(raw?.amounts, code)).eq(amountIn(aggregate?.amounts, code)));
  if (sharesRows(facts) || (equalsRaw && raw?.repeatedRows)) return true;
  const unpriced = hiddenRepeats(facts) + (raw?.repeatedRows ?? 0);
  return departed.some((figures) => couldAccountFor(unpriced, figures, facts));
}

function excess(facts: Facts): string[] {
  const split = doubledOf(facts.comparison).map(
    ({ currency, payments, refunds }) =>
      `Doubled payments add ${signed(payments.amount, currency)} (${counted(payments.rows, 'key')}) and doubled refunds ${signed(refunds.amount, currency)} (${counted(refunds.rows, 'key')}): ${signed(add(payments.amount, refunds.amount), currency)} net.`,
  );
  if (split.length > 0) return split;
  return departures(facts).map(
    ({ books, aggregate, show }) =>
      `The aggregate less the books is ${show(subtract(aggregate, books))}. That is net: doubled payments could not be told from doubled refunds.`,
  );
}

export function summingAmplification(facts: Facts): Cause | undefined {
  const {
    summing,
    stages: { business, raw },
    comparison,
  } = facts;
  if (!summing?.aggregate || !raw || aggregateDefinition(facts)) return undefined;
  const surplus = business && !raw.finerGrain ? Math.max(raw.rows - business.rows, 0) : 0;
  const repeats = (raw.repeatedRows ?? surplus) + hiddenRepeats(facts);
  if (!(repeats > 0 ? holdsTheRepeats(facts) : !seesEveryRepeat(facts) && showsMultiples(facts))) return undefined;

  const multiples =
    comparison?.multiples
      .slice(0, MOST_QUOTED)
      .map(({ multiple, keys }) => `${counted(keys, 'key')} ${grouped(multiple)} times`) ?? [];
  const amounts = excess(facts).slice(0, MOST_QUOTED);
  const what =
    repeats > 0 ? counted(repeats, raw.repeatedRows === undefined ? 'surplus row' : 'repeated row') : 'repeated rows';
  return {
    id: 'summing-amplification',
    summary: [`The aggregate's ${summing.aggregate} added ${what} into its sums.`, ...amounts.slice(0, 1)].join(' '),
    basis: repeats > 0 && multiples.length > 0 ? 'observed' : 'inferred',
    evidence: [
      `A ${summing.aggregate} adds every row that it is given, and no merge or FINAL takes a repeat out again.`,
      ...(multiples.length > 0 ? [`Against the books, ClickHouse counts ${multiples.join(', ')}.`] : []),
      ...amounts.slice(1),
      ...(repeats === 0 ? ['The repeats themselves can no longer be seen.'] : []),
    ],
    ruledOut:
      repeats > 0 && multiples.length > 0
        ? ['A wrong formula does not explain these keys: their rows were written more than once.']
        : [],
    nextSteps: [
      "Tell the dashboard's readers that this day's figure is off, and look for what replayed the rows: a rebalance, a restored checkpoint or a retried insert.",
      ...repairStep(facts),
      ...(sharesRows(facts) ? [] : ['Rebuild the day in the aggregate from raw rows without repeats.']),
      'Drop repeats by key before the sink, or move to a ReplacingMergeTree with a version, read with FINAL, in which each refund has a row and a key of its own.',
    ],
  };
}
