import type { TableEvidence } from '../model/evidence.ts';
import { isSharded, type TableRole, type TableStage } from '../model/pipeline.ts';
import { addShards } from '../model/shards.ts';
import { readTable, type TableRequest } from '../sources/sql/table.ts';
import type { Reading } from './reading.ts';
import { readShards } from './shards.ts';

export function requestFor({ pipeline, window }: Reading, role: TableRole, stage: TableStage): TableRequest {
  return { role, stage, window, sumsGross: role === 'business' && pipeline.thresholds.deviation.base === 'gross' };
}

export function wholeStage(
  reading: Reading,
  role: TableRole,
  shards: TableStage[],
  parts: TableEvidence[],
): TableEvidence {
  return isSharded(reading.pipeline[role]) ? addShards(shards, parts) : (parts[0] as TableEvidence);
}

/** A stage's totals as its servers add them up. Undefined, and an error of the reading, when it could not be read. */
export async function gatherTotals(
  reading: Reading,
  role: TableRole,
  shards: TableStage[],
): Promise<TableEvidence | undefined> {
  const parts = await readShards(reading, role, shards, (session, shard, standing) =>
    readTable(session, { ...requestFor(reading, role, shard), standing }),
  );
  return parts && wholeStage(reading, role, shards, parts);
}
