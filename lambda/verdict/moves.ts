// Whether a day's totals are still those of its stored report.
import Big from 'big.js';
import type { TableEvidence } from '../model/evidence.ts';
import type { Pipeline } from '../model/pipeline.ts';
import { type Amount, amountIn, type MovedFigure, type TableTotals } from '../model/report.ts';

export const SIDES = ['business', 'aggregate'] as const;
export type JudgedStage = (typeof SIDES)[number];
export type SideTotals = Partial<Record<JudgedStage, TableTotals & Pick<TableEvidence, 'engine'>>>;

const KEEPS_ITS_ROWS = /^(Replicated|Shared)?(Replacing|Collapsing|VersionedCollapsing)?MergeTree$/;

/** A table that sums, or a query over one, has fewer rows after each merge. Its count matters only if it is judged. */
function rowsTell(pipeline: Pipeline, side: JudgedStage, engine: string | undefined): boolean {
  if (!pipeline[side]?.amount || pipeline.thresholds.deviation.rows !== undefined) return true;
  return engine === undefined ? side === 'business' : KEEPS_ITS_ROWS.test(engine);
}

function movedSums(
  earlier: Amount[],
  present: Amount[],
  what: Pick<MovedFigure, 'stage' | 'figure' | 'measure'>,
): MovedFigure[] {
  return [...new Set([...earlier, ...present].map(({ currency }) => currency))]
    .sort()
    .map((currency) => ({
      ...what,
      currency,
      earlier: amountIn(earlier, currency),
      present: amountIn(present, currency),
    }))
    .filter((figure) => !Big(figure.earlier).eq(figure.present));
}

/** A side or a measure that either reading lacks is not compared. */
export function movedFigures(pipeline: Pipeline, earlier: SideTotals, present: SideTotals): MovedFigure[] {
  return SIDES.flatMap((stage): MovedFigure[] => {
    const [was, is] = [earlier[stage], present[stage]];
    if (!was || !is) return [];
    const rows = { stage, figure: 'rows', currency: null, earlier: `${was.rows}`, present: `${is.rows}` } as const;
    return [
      ...(was.rows !== is.rows && rowsTell(pipeline, stage, is.engine) ? [rows] : []),
      ...movedSums(was.amounts, is.amounts, { stage, figure: 'amount' }),
      ...(is.measures ?? []).flatMap(({ name, amounts }) => {
        const before = was.measures?.find((measure) => measure.name === name);
        return before ? movedSums(before.amounts, amounts, { stage, figure: 'measure', measure: name }) : [];
      }),
    ];
  });
}
