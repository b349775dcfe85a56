// Further questions to a stage whose totals have been read. What one shard says never stands for the others.
import pLimit from 'p-limit';
import type { Source } from '../config/sources.ts';
import { isSharded, type TableRole, type TableStage } from '../model/pipeline.ts';
import { shardName } from '../model/shards.ts';
import type { SqlSession } from '../sources/sql/session.ts';
import { type Attempt, attemptInSession, type Reading } from './reading.ts';
import { findShards } from './shards.ts';

/** Unlike `findShards`, it makes no error of the reading. */
export async function attemptShards(reading: Reading, role: TableRole): Promise<Attempt<TableStage[]>> {
  const own: Reading = { ...reading, errors: [] };
  const shards = await findShards(own, role);
  return shards ? { evidence: shards } : { failure: own.errors[0]?.message ?? '' };
}

/** Every shard's answer, each from a session of its own, or else the first failure. */
export async function askEachShard<Answer>(
  reading: Reading,
  role: TableRole,
  ask: (session: SqlSession, shard: TableStage, source: Source) => Promise<Answer>,
): Promise<Attempt<Answer[]>> {
  const found = await attemptShards(reading, role);
  if (found.failure !== undefined) return found;
  let failure: string | undefined;
  const answers = await pLimit(reading.concurrency).map(found.evidence, async (shard) => {
    if (failure !== undefined) return undefined;
    const asked = await attemptInSession(reading, shard.source, (session, source) => ask(session, shard, source));
    if (asked.failure !== undefined)
      failure ??= isSharded(reading.pipeline[role]) ? `the shard ${shardName(shard)}: ${asked.failure}` : asked.failure;
    return asked.evidence;
  });
  return failure === undefined ? { evidence: answers as Answer[] } : { failure };
}
