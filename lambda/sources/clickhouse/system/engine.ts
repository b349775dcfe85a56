// What a table's definition says about the rows that it collapses.
import type { TableStage } from '../../../model/pipeline.ts';
import { bare, columnsOf, fixedBy } from './keys.ts';
import type { StoredTable } from './storage.ts';

/** Rows that collapse share a partition and a sorting key, and so share the stage's key only if those two fix it. */
function collapsesByKey({ sortingKey, partitionKey }: StoredTable, key: string[]): boolean {
  const shared = fixedBy([...sortingKey, ...partitionKey]);
  return key.every((part) => shared.includes(bare(part)) || columnsOf(part).every((name) => shared.includes(name)));
}

export const hasTtl = ({ definition }: StoredTable): boolean => / TTL /.test(definition);

/** Why the rows that this table erases need not be repeats; undefined when they are. */
export function erasesByDesign(table: StoredTable, { key, version, deleted }: TableStage): string | undefined {
  if (version) return 'the stage has a version, and an update erases a row too';
  if (!key) return 'the stage has no key';
  if (
    deleted ||
    /Collapsing/.test(table.engine) ||
    /^\w*ReplacingMergeTree\(('[^']*', )*\w+, \w+\)/.test(table.definition)
  ) {
    return 'the table takes deletes';
  }
  if (hasTtl(table) || /Graphite/.test(table.engine)) return 'the table expires or thins out its rows';
  if (!collapsesByKey(table, key))
    return `the table collapses rows by (${table.sortingKey.join(', ')}), which is not the key`;
  return undefined;
}
