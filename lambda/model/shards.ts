import type { TableEvidence } from './evidence.ts';
import { add } from './figures.ts';
import { sumOf } from './lists.ts';
import type { Amount, Shard } from './report.ts';

export const shardName = ({ source, table }: Shard): string => (table ? `${table} of ${source}` : source);

function addAmounts(lists: Amount[][]): Amount[] {
  const sums = new Map<string | null, string>();
  for (const { currency, amount } of lists.flat()) sums.set(currency, add(sums.get(currency) ?? '0', amount));
  return [...sums.keys()].sort().map((currency) => ({ currency, amount: sums.get(currency) ?? '0' }));
}

const distinct = <Item>(items: Item[]): Item[] => [...new Map(items.map((it) => [JSON.stringify(it), it])).values()];

/** A stage's figures from those of its shards. A key that repeats only across shards is not among `repeatedRows`. */
export function addShards(shards: Shard[], parts: TableEvidence[]): TableEvidence {
  const all = <Key extends keyof TableEvidence>(key: Key): NonNullable<TableEvidence[Key]>[] =>
    parts.flatMap((part) => (part[key] === undefined ? [] : [part[key]]));
  const whole: TableEvidence = {
    rows: sumOf(parts, ({ rows }) => rows),
    amounts: addAmounts(all('amounts')),
    nullAmounts: sumOf(parts, ({ nullAmounts }) => nullAmounts),
    shards: shards.map(({ source, table }, index) => ({
      source,
      table,
      rows: parts[index]?.rows ?? 0,
      amounts: parts[index]?.amounts ?? [],
    })),
    notes: distinct(all('notes').flat()),
    statements: [...new Set(all('statements').flat())],
  };
  for (const key of ['repeatedRows', 'nullKeys', 'conflictingKeys'] as const)
    if (all(key).length > 0) whole[key] = sumOf(all(key), (count) => count);
  for (const key of ['grossAmounts', 'repeatedAmounts'] as const)
    if (all(key).length > 0) whole[key] = addAmounts(all(key));
  for (const key of ['collapsesRows', 'finerGrain', 'removesRepeats', 'takesRowsBack', 'summedFromRows'] as const)
    if (all(key).includes(true)) whole[key] = true;
  if (whole.rows === 0 && all('sumsRows').length > 0) whole.sumsRows = all('sumsRows').includes(true);
  if (new Set(parts.map(({ engine }) => engine)).size === 1) whole.engine = parts[0]?.engine;
  if (all('passedOver').length > 0) whole.passedOver = distinct(all('passedOver').flat());

  const stale = all('stale');
  if (stale.length > 0) {
    const isPastEnd = stale.every((one) => one.isPastEnd);
    whole.stale = { replicas: distinct(stale.flatMap(({ replicas }) => replicas)), ...(isPastEnd && { isPastEnd }) };
  }
  if (all('byFinalAlone').length > 0) {
    const shown = parts.map((part) => part.byFinalAlone ?? part);
    whole.byFinalAlone = { rows: sumOf(shown, ({ rows }) => rows), amounts: addAmounts(shown.map((it) => it.amounts)) };
  }
  const measures = all('measures');
  whole.measures = measures[0]?.map(({ name, grossAmounts }, index) => {
    const sums = measures.flatMap((ofShard) => ofShard[index] ?? []);
    return {
      name,
      amounts: addAmounts(sums.map(({ amounts }) => amounts)),
      nulls: sumOf(sums, ({ nulls }) => nulls),
      ...(grossAmounts && { grossAmounts: addAmounts(sums.map((sum) => sum.grossAmounts ?? [])) }),
    };
  });
  return whole;
}
