// What a table's definition says about the rows that it collapses.

import type { Merges } from '../../../model/evidence.ts';
import type { TableStage } from '../../../model/pipeline.ts';
import { bare, columnsOf, fixedBy } from './keys.ts';
import type { StoredTable } from './storage.ts';

/** Rows that collapse share a partition and a sorting key, and so share the stage's key only if those two fix it. */
function collapsesByKey({ sortingKey, partitionKey }: StoredTable, key: string[]): boolean {
  const shared = fixedBy([...sortingKey, ...partitionKey]);
  return key.every((part) => shared.includes(bare(part)) || columnsOf(part).every((name) => shared.includes(name)));
}

export function designOf(table: StoredTable, { key }: TableStage): Merges['design'] {
  const { engine, definition, sortingKey } = table;
  return {
    takesDeletes: /Collapsing/.test(engine) || /^\w*ReplacingMergeTree\(('[^']*', )*\w+, \w+\)/.test(definition),
    expires: / TTL /.test(definition) || /Graphite/.test(engine),
    keepsKeysApart: key !== undefined && collapsesByKey(table, key),
    sortingKey,
  };
}
