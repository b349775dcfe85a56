// The rows are there, and hold other values. Only amounts are followed through Kafka, so no hop is known.
import Big from 'big.js';
import { sumOf } from '../../model/lists.ts';
import type { Reason } from '../../model/reasons.ts';
import { amountIn, DIFFERENCE_KINDS } from '../../model/report.ts';
import { baseOf } from '../../model/slices.ts';
import { keysOnlyInColumns, keysThatAre, knowsKeys } from '../measure/books.ts';
import { DEAREST_ROW } from './excess.ts';
import type { CauseRule, Facts, Suspicion } from './facts.ts';

/** A page leads with its first cause, so on a day that fails these are named only for what fails it. */
function mayBeNamed({ dayFails, checks: { deviation } }: Facts, fails: (reason: Reason) => boolean): boolean {
  return !dayFails || (!!deviation?.decidedBy && deviation.reasons.some(fails));
}

/** How many average rows a difference is worth. A float will do, since this only weighs causes. */
function inRows(difference: Big.BigSource, base: string, { stages }: Facts): number {
  const share = Big(difference).eq(0) ? 0 : Math.abs(Number(difference) / Number(base));
  return Math.min(share, 1) * (stages.business?.rows ?? 0);
}

export const columnsDiffer: CauseRule = {
  hop: 'unknown',
  kind: 'fault',
  find(facts): Suspicion {
    const rows = keysOnlyInColumns(facts);
    const isNamed = rows > 0 && mayBeNamed(facts, ({ code }) => code === 'too-many-keys');
    return isNamed ? { basis: 'observed', rows, decides: true } : undefined;
  },
};

export const measureDiffers: CauseRule = {
  hop: 'unknown',
  kind: 'fault',
  find(facts): Suspicion {
    const { flow, repeats, missing = 0 } = facts;
    // Rows that are lost or doubled take their measures with them.
    const byTotals = flow.deviations.map(({ count, base }) => inRows(count.value, base.value, facts));
    const astray = Math.max(keysThatAre(facts, ...DIFFERENCE_KINDS), missing + repeats, ...byTotals);
    const found = flow.measures
      .map((total) => ({ name: total.name, weight: inRows(total.difference, baseOf(total), facts) }))
      .filter(({ weight }) => weight > astray * DEAREST_ROW)
      .filter(({ name }) => mayBeNamed(facts, (one) => one.code === 'measure-differs' && one.beyond.includes(name)));
    return named(found, astray === 0 ? 'observed' : 'inferred');
  },
};

export const slicesDiffer: CauseRule = {
  hop: 'unknown',
  kind: 'fault',
  find(facts): Suspicion {
    const { flow, bridge } = facts;
    const found = flow.slices
      .map(({ name, gross }) => ({
        name,
        // What the slices differ by, beyond all that differing keys or the grand total account for, has changed places.
        weight: sumOf(flow.deviations, ({ total, base }) => {
          const byKeys = knowsKeys(facts) && bridge.find(({ currency }) => currency === total.currency)?.gross;
          const moved = Big(amountIn(gross, total.currency)).minus(Big(byKeys || total.net).abs());
          return moved.gt(0) ? inRows(moved.div(2), base.value, facts) / flow.deviations.length : 0;
        }),
      }))
      .filter(({ weight }) => weight > 0)
      .filter(({ name }) =>
        mayBeNamed(facts, (one) => one.code === 'slices-differ' && one.name === name && !!one.beyond),
      );
    return named(found, knowsKeys(facts) ? 'observed' : 'inferred');
  },
};

function named(found: { name: string; weight: number }[], basis: 'observed' | 'inferred'): Suspicion {
  if (found.length === 0) return undefined;
  const weight = found.reduce((most, one) => Math.max(most, one.weight), 0);
  return { basis, weight, names: [...new Set(found.map(({ name }) => name))], decides: true };
}
