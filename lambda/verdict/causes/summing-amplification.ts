import Big from 'big.js';
import { isZero } from '../../model/figures.ts';
import { sharesRows } from '../../model/pipeline.ts';
import { amountIn, currenciesOf } from '../../model/report.ts';
import { keysThatAre, knowsKeys } from '../measure/books.ts';
import aggregateDefinition from './aggregate-definition.ts';
import { couldAccountFor, departures, insertedRepeats } from './excess.ts';
import { type CauseRule, type Facts, type Suspicion, seesEveryRepeat } from './facts.ts';

const hasDoubled = ({ comparison }: Facts): boolean =>
  !!comparison?.doubled.some(({ payments, refunds }) => !isZero(payments.amount) || !isZero(refunds.amount));

/** Whether the aggregate's keys are whole multiples of the books'. A wrong unit makes every key one, by a power of ten. */
function showsMultiples(facts: Facts): boolean {
  if (facts.comparison?.against !== 'aggregate' || !hasDoubled(facts)) return false;
  const isUnit = facts.comparison.multiples.every(({ multiple }) => /^10+$/.test(String(multiple)));
  return keysThatAre(facts, 'duplicated') >= keysThatAre(facts, 'changed') && !isUnit;
}

/** Whether the repeats, seen or hidden, reached the aggregate's sums. */
function holdsTheRepeats(facts: Facts): boolean {
  const { business, raw, aggregate } = facts.stages;
  // A key whose payment was repeated and whose refund was not is no multiple.
  if (facts.comparison?.against === 'aggregate' && knowsKeys(facts))
    return hasDoubled(facts) || keysThatAre(facts, 'changed') > 0;
  const departed = departures(facts);
  if (business && departed.length === 0 && !hasDoubled(facts)) return false;
  const currencies = currenciesOf([raw, aggregate]);
  const equalsRaw =
    currencies.length > 0 &&
    currencies.every((code) => Big(amountIn(raw?.amounts, code)).eq(amountIn(aggregate?.amounts, code)));
  if (sharesRows(facts.pipeline) || (equalsRaw && raw?.repeatedRows)) return true;
  return departed.some((deviation) => couldAccountFor(insertedRepeats(facts), deviation, facts));
}

export default {
  kind: 'repeats',
  find(facts): Suspicion {
    const { summing, stages, flow, comparison } = facts;
    if (!summing?.aggregate || !stages.raw || aggregateDefinition.find(facts)) return undefined;
    const surplus = stages.raw.repeatedRows === undefined ? (flow.surplus[0]?.count.value ?? 0) : 0;
    const rows = Math.max(insertedRepeats(facts), surplus);
    if (!(rows > 0 ? holdsTheRepeats(facts) : !seesEveryRepeat(facts) && showsMultiples(facts))) return undefined;
    const basis = rows > 0 && comparison?.multiples.length ? 'observed' : 'inferred';
    return { basis, rows: rows || undefined, weight: facts.gained, deviations: departures(facts) };
  },
} satisfies CauseRule;
