// A server that skips partitions before FINAL returns a row whose newer version lies in one that it skipped.
import type { SqlSession } from '../sql/session.ts';
import { columnsOf } from './system/keys.ts';
import { findStorage, type StoredTable } from './system/storage.ts';

function spreadsVersions({ sortingKey, partitionKey }: StoredTable): boolean {
  const sorted = sortingKey.flatMap(columnsOf);
  return partitionKey.flatMap(columnsOf).some((column) => !sorted.includes(column));
}

/** It does when `compatibility` has switched the setting off, and the user may not switch it on. */
export async function prunesBeforeFinal(session: SqlSession, table: string): Promise<boolean> {
  const off = await session.query(
    "SELECT 1 FROM system.settings WHERE name = 'defer_partition_pruning_after_final' AND value = '0'",
  );
  if (off.length === 0) return false;
  // The keys behind a Merge or a Buffer table cannot be seen.
  const stored = await findStorage(session, [table]).catch(() => undefined);
  return stored?.some(spreadsVersions) ?? true;
}
