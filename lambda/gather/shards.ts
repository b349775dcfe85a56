// Reads a stage shard by shard. A stage without shards is its own only one.
import pLimit from 'p-limit';
import type { ClickHouseSource, DatabaseSource, Source } from '../config/sources.ts';
import { grouped } from '../model/figures.ts';
import { LIMITS } from '../model/limits.ts';
import { isSharded, sourcesOf, type TableRole, type TableStage } from '../model/pipeline.ts';
import { shardName } from '../model/shards.ts';
import { withSession } from '../sources/connect.ts';
import { nameParts } from '../sources/sql/names.ts';
import { matchTables } from '../sources/sql/patterns.ts';
import type { ReplicaStanding, SqlSession } from '../sources/sql/session.ts';
import { withFreshSession } from './freshness.ts';
import { type Reading, readStage } from './reading.ts';

const inOrder = new Intl.Collator('en', { numeric: true }).compare;

async function matchShards(reading: Reading, role: TableRole): Promise<TableStage[] | undefined> {
  const { pipeline, window, deadline, concurrency, errors } = reading;
  const { sources: _, tables: patterns, ...stage } = pipeline[role] as TableStage;
  const names = sourcesOf(pipeline[role] as TableStage);
  if (!patterns) return names.map((source) => ({ ...stage, source }));

  const matches = await pLimit(concurrency).map(names, (name) =>
    readStage(reading, role, name, (source) =>
      withSession(source, window, deadline, (session) => matchTables(session, patterns)),
    ),
  );
  if (matches.includes(undefined)) return undefined;
  const shards = names.flatMap((source, index) =>
    [...new Set(matches[index]?.flat())].sort(inOrder).map((table) => ({ ...stage, source, table })),
  );
  const unmatched = patterns.filter((_, index) => matches.every((found) => found?.[index]?.length === 0));
  const idle = names.filter((_, index) => matches[index]?.flat().length === 0);
  const refuse = (source: string, message: string): undefined => void errors.push({ stage: role, source, message });
  const nothing = (some: string[], sources: string[]): string =>
    `tables (${some.join(', ')}) matches no table that this user can see in ${sources.join(' or ')}`;
  if (unmatched.length > 0) return refuse(stage.source, nothing(unmatched, names));
  if (idle[0]) return refuse(idle[0], nothing(patterns, idle));
  if (shards.length <= LIMITS.shards) return shards;
  return refuse(
    stage.source,
    `tables matches ${grouped(shards.length)} tables; the limit is ${grouped(LIMITS.shards)}`,
  );
}

/** The same for two shards that are one table. The user counts, since a proxy may route by it. */
function placeOf(source: Source, { table }: TableStage): string {
  const { type, url, user, database } = source as ClickHouseSource | (DatabaseSource & { database?: never });
  const { host, username, pathname, search } = new URL(url);
  const home = database ?? decodeURIComponent(pathname.slice(1));
  const parts = nameParts(table ?? '');
  return JSON.stringify([
    host,
    user ?? username,
    search,
    ...(type === 'postgres' || parts.length < 2 ? [home] : []),
    ...parts,
  ]);
}

/** Each as a stage of one table. Undefined, and an error of the reading, unless every source and pattern has its own. */
export async function findShards(reading: Reading, role: TableRole): Promise<TableStage[] | undefined> {
  const shards = await matchShards(reading, role);
  if (!shards || !reading.pipeline[role]?.sources) return shards;
  const places = new Map<string, TableStage>();
  for (const shard of shards) {
    // A source whose secrets cannot be had is reported when it is read.
    const source = await reading.credentials.resolve(reading.sources[shard.source] as Source).catch(() => undefined);
    const place = source ? placeOf(source, shard) : shardName(shard);
    const twin = places.get(place);
    places.set(place, shard);
    if (!twin) continue;
    const message = `the shards ${shardName(twin)} and ${shardName(shard)} are the same, and would be counted twice`;
    return void reading.errors.push({ stage: role, source: shard.source, message });
  }
  return shards;
}

export type ShardReader<Result> = (
  session: SqlSession,
  shard: TableStage,
  standing: ReplicaStanding,
) => Promise<Result>;

/** The shards that one session reads in turn. In ClickHouse a session watches the replicas of one table. */
function lanesOf({ sources, concurrency }: Reading, shards: TableStage[]): TableStage[][] {
  const names = [...new Set(shards.map(({ source }) => source))];
  return names.flatMap((name) => {
    const own = shards.filter(({ source }) => source === name);
    const share = sources[name]?.type === 'clickhouse' ? own.length : Math.ceil(concurrency / names.length);
    const lanes = Math.min(share, own.length);
    return Array.from({ length: lanes }, (_, lane) => own.filter((_, index) => index % lanes === lane));
  });
}

/**
 * One result for each shard, read in at most `concurrency` sessions at once. Undefined, and an error of the reading,
 * when any could not be read. After a passing fault, `read` is called again for those that it had not finished.
 */
export async function readShards<Result>(
  reading: Reading,
  role: TableRole,
  shards: TableStage[],
  read: ShardReader<Result>,
): Promise<Result[] | undefined> {
  const results = new Map<TableStage, Result>();
  const namesTables = isSharded(reading.pipeline[role]);
  async function readLane(lane: TableStage[], session: SqlSession, standing: ReplicaStanding): Promise<void> {
    for (const shard of lane.filter((one) => !results.has(one))) {
      const result = await read(session, shard, standing).catch((cause) => {
        throw namesTables && shard.table ? new Error(`the shard ${shard.table}`, { cause }) : cause;
      });
      results.set(shard, result);
    }
  }
  const failed = new Set<string>();
  await pLimit(reading.concurrency).map(lanesOf(reading, shards), async (lane) => {
    const first = lane[0] as TableStage;
    if (failed.has(first.source)) return;
    // One error for each source is enough, however many of its tables share the fault.
    const own: Reading = { ...reading, errors: [] };
    await readStage(own, role, first.source, (source) =>
      withFreshSession(reading, source, first, (session, standing) => readLane(lane, session, standing)),
    );
    if (own.errors.length === 0 || failed.has(first.source)) return;
    failed.add(first.source);
    reading.errors.push(...own.errors);
  });
  return failed.size > 0 ? undefined : shards.map((shard) => results.get(shard) as Result);
}
