import type { MergeEvidence, Merges, Sends } from './evidence.ts';
import { sumOf } from './lists.ts';

function addSends(parts: Merges[]): Sends | undefined {
  if (parts.some(({ sends }) => !sends)) return undefined;
  const total = (key: keyof Sends): number => sumOf(parts, ({ sends }) => sends?.[key] ?? 0);
  return {
    collapsed: total('collapsed'),
    straddling: total('straddling'),
    besideRetries: total('besideRetries'),
    unseen: total('unseen'),
  };
}

/** Where a shard's partitions hold only this day, all that it took and erased is this day's. */
function addOtherDays(parts: Merges[]): Merges['otherDays'] {
  if (parts.every(({ otherDays }) => !otherDays)) return undefined;
  const unaccounted = parts.map(({ otherDays, erasedRows }) => otherDays?.unaccountedRows ?? erasedRows);
  const least = Math.min(...unaccounted);
  return {
    // A shard of which nothing is known adds no repeat, and takes none from the others.
    ownRowsInserted: sumOf(parts, ({ otherDays, rows, erasedRows }) =>
      otherDays ? Math.max(otherDays.ownRowsInserted ?? 0, rows) : rows + erasedRows,
    ),
    // Rows that one shard wrote ahead must not cancel another's repeats.
    unaccountedRows: least < 0 ? least : sumOf(unaccounted, (rows) => rows),
  };
}

/** A stage's merges from those of its shards. What is unknown or in doubt for one is so for all. */
export function addMerges(shards: [MergeEvidence, ...MergeEvidence[]]): MergeEvidence {
  const statements = [...new Set(shards.flatMap((shard) => shard.statements))];
  const unknown = shards.find((shard) => 'unknown' in shard);
  const parts = shards.flatMap((shard) => ('unknown' in shard || shard.rows === 0 ? [] : [shard]));
  const [first, second] = parts;
  if (unknown || !first || !second) return { ...(unknown ?? first ?? shards[0]), statements };

  const designs = parts.map(({ design }) => design);
  const deletes = parts.map(({ tookDeletes }) => tookDeletes);
  return {
    design: {
      ...(designs.find(({ keepsKeysApart }) => !keepsKeysApart) ?? first.design),
      takesDeletes: designs.some(({ takesDeletes }) => takesDeletes),
      expires: designs.some(({ expires }) => expires),
    },
    rows: sumOf(parts, ({ rows }) => rows),
    matchingRows: sumOf(parts, ({ matchingRows }) => matchingRows),
    erasedRows: sumOf(parts, ({ erasedRows }) => erasedRows),
    fetchedRows: sumOf(parts, ({ fetchedRows }) => fetchedRows),
    tookDeletes: deletes.includes(true) || (deletes.includes(null) ? null : false),
    sends: addSends(parts),
    otherDays: addOtherDays(parts),
    statements,
  };
}
