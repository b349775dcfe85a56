// The parts of the deviation check that look past the main amount.
import { exactly } from '../../model/count.ts';
import type { Evidence } from '../../model/evidence.ts';
import { ratio } from '../../model/figures.ts';
import type { Flow, Sliced } from '../../model/flow.ts';
import { groupBy, those } from '../../model/lists.ts';
import { baseOf, furthestOff } from '../../model/slices.ts';
import { judge } from '../judge.ts';
import { unseenChanges } from '../measure/stale.ts';
import { because, onlyUndecided, type Ruled, worse } from './check.ts';

const isBeyond = (figures: { difference: string; business: string; base?: string }, limit: string): boolean =>
  judge(exactly(figures.difference), { below: limit, above: limit }, exactly(baseOf(figures))).ruling === 'fail';

/** One ruling for each measure that differs, by its worst currency. */
function byMeasures({ pipeline }: Evidence, { measures }: Flow): Ruled[] {
  const limit = pipeline.thresholds.deviation.ratio;
  return [...groupBy(measures, ({ name }) => name)].flatMap(([name, totals]) => {
    const weighed = totals.map((total) => ({
      total,
      ...judge(exactly(total.difference), { below: limit, above: limit }, exactly(baseOf(total))),
      value: ratio(total.difference, baseOf(total)),
    }));
    const { total, ruling, value } = weighed.reduce(worse);
    if (ruling === 'pass') return [];
    const differing = weighed.filter((one) => one.ruling !== 'pass').length;
    const ruled = because(ruling, { code: 'measure-differs', total, differing, isBeyond: ruling === 'fail' });
    return { ...ruled, value, decidedBy: { kind: 'measure', name } };
  });
}

function nullMeasures({ stages }: Evidence): Ruled[] {
  return (['business', 'aggregate'] as const).flatMap((stage) => {
    const measures = (stages[stage]?.measures ?? []).flatMap(({ name, nulls }) => (nulls ? { name, nulls } : []));
    return measures.length > 0 ? because('warn', { code: 'null-measures', stage, measures }) : [];
  });
}

function bySlices({ pipeline }: Evidence, { name, notCompared, listed, failure }: Sliced): Ruled | false {
  const limit = pipeline.thresholds.deviation.perSlice;
  // Without a limit, no slice could have failed.
  const unknown = limit === undefined ? 'warn' : 'undecided';
  if (notCompared === 'unread') return because(unknown, { code: 'slices-unread', name, failure }, 'slice-totals');
  if (notCompared === 'stale') return because(unknown, { code: 'slices-stale', name }, 'fresh-replica');
  const furthest = furthestOff(listed);
  if (!furthest) return false;
  if (limit === undefined || !isBeyond(furthest, limit)) return because('warn', { code: 'slices-differ', name });
  return { ...because('fail', { code: 'slices-differ', name, beyond: furthest }), decidedBy: { kind: 'slices', name } };
}

function byKeys(evidence: Evidence): Ruled | false {
  const { pipeline, comparison, stages } = evidence;
  const limits = pipeline.thresholds.differingKeys;
  if (!limits) return false;
  if (!comparison || comparison.unfinished !== undefined)
    return because('undecided', { code: 'keys-untested' }, 'compared-keys');
  const unseen = unseenChanges(evidence, comparison.against);
  if (unseen) return onlyUndecided(unseen);
  const [keys, rows] = [exactly(comparison.differingKeys), exactly(stages.business?.rows ?? 0)];
  if (judge(keys, { above: limits.ratio, most: limits.rows }, rows).ruling !== 'fail') return false;
  const isOverRows = judge(keys, { most: limits.rows }).ruling === 'fail';
  return { ...because('fail', { code: 'too-many-keys', isOverRows }), decidedBy: { kind: 'keys' } };
}

/** A stage whose totals were read has an error when something else that is configured cannot be compared. */
function byErrors({ errors, stages, comparison }: Evidence): Ruled | false {
  const read = [...new Set(['business', 'aggregate', comparison?.against ?? 'aggregate'] as const)];
  const refused = read.filter((role) => stages[role] && errors.some(({ stage }) => stage === role));
  return refused.length > 0 && because('error', { code: 'unreadable', stages: refused });
}

export function beyondAmount(evidence: Evidence, flow: Flow): Ruled[] {
  return those(
    ...byMeasures(evidence, flow),
    ...flow.slices.map((sliced) => bySlices(evidence, sliced)),
    byKeys(evidence),
    byErrors(evidence),
    ...nullMeasures(evidence),
  );
}
