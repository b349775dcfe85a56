import { sameName, wordsOf } from './columns.ts';
import type { InspectedTable } from './table.ts';

interface SharedKey {
  ours: string[];
  theirs: string[];
}

function named({ columns }: InspectedTable, wanted: string): string | undefined {
  return columns.find(({ name }) => sameName(name, wanted))?.name;
}

/** The same column in the warehouse, where the `id` of `t_orders` may be called `order_id`. */
function counterpart(name: string, business: InspectedTable, rows: InspectedTable): string | undefined {
  const noun = wordsOf(business.name.split('.').at(-1) ?? '')
    .split('_')
    .findLast(Boolean)
    ?.replace(/s$/, '');
  return (sameName(name, 'id') && named(rows, `${noun}_id`)) || named(rows, name);
}

/** An engine that replaces rows identifies them by its sorting key. */
function replacedBy({ engine }: InspectedTable): string[][] {
  return engine && /Replacing|Collapsing/.test(engine.name) ? [engine.sortingColumns] : [];
}

/** A unique key that both tables have, and by preference one that the warehouse sorts by. */
export function chooseKey(business: InspectedTable, rows: InspectedTable): SharedKey | undefined {
  const shared = [...business.uniqueKeys, ...replacedBy(business), ...replacedBy(rows)].flatMap((key) => {
    const ours = key.flatMap((name) => named(business, name) ?? []);
    const theirs = ours.flatMap((name) => counterpart(name, business, rows) ?? []);
    return key.length > 0 && theirs.length === key.length ? [{ ours, theirs }] : [];
  });
  return shared.find(({ theirs }) => theirs.every((name) => rows.engine?.sortingColumns.includes(name))) ?? shared[0];
}
