// Where a report says something else than the truth, in words.
import Big from 'big.js';
import type { Report, TableTotals } from '../../lambda/model/report.ts';
import type { Outage } from './shards.ts';
import { type DayTruth, gapsBetween, type Standing, type Sums } from './truth.ts';

const centsOf = (decimal: string): bigint => BigInt(Big(decimal).times(100).toFixed());

const totalsIn = ({ amounts = [], measures = [] }: Partial<TableTotals> = {}): Sums =>
  new Map(
    [{ name: '', amounts }, ...measures].flatMap(({ name, amounts }) =>
      amounts.map(({ currency, amount }) => [`${name} ${currency}`.trim(), centsOf(amount)] as const),
    ),
  );

const wrongSums = (what: string, right: Sums, stated: Sums): string[] =>
  [...gapsBetween(right, stated)].map(([name, gap]) => `${what} ${name} is off by ${gap} cents`);

export function misstatedFigures(report: Report, { copies }: DayTruth, standing: Standing): string[] {
  const { stages, comparison, slices = [], verdict } = report;
  const { totals, sliceGaps, wrongStatuses, ties } = standing;
  const gaps = new Map(slices.map(({ value, currency, difference }) => [`${value} ${currency}`, centsOf(difference)]));
  const statuses = comparison?.columns?.[0]?.keys ?? 0;
  const namesCopies = comparison?.findings.some(({ id }) => id === 'key-in-two-shards') ?? false;
  return [
    ...wrongSums('business', totals.business, totalsIn(stages.business)),
    ...wrongSums('aggregate', totals.aggregate, totalsIn(stages.aggregate)),
    ...wrongSums('slice', sliceGaps, gaps),
    ...(statuses === wrongStatuses ? [] : [`${statuses} statuses differ, and not ${wrongStatuses}`]),
    ...(namesCopies === copies.length > 0 ? [] : [`${copies.length} keys are in two shards`]),
    ...(verdict === 'pass' && !ties ? ['it passes, and does not tie'] : []),
  ];
}

export function unsaidOutage({ verdict, errors, stages: { business } }: Report, { kind, name }: Outage): string[] {
  const named = [
    ...errors.flatMap(({ source, message }) => [source, message]),
    ...(business?.goneShards ?? []).map(({ table }) => table),
  ];
  const verdicts = kind === 'gone' ? ['warn', 'error', 'fail'] : ['error', 'fail'];
  return [
    ...(named.some((text) => text?.includes(name)) ? [] : [`${name} is not named`]),
    ...(verdicts.includes(verdict) ? [] : [`${name} is ${kind}, yet the verdict is ${verdict}`]),
    ...(kind === 'unreadable' && business ? [`the books have a total without ${name}`] : []),
  ];
}
