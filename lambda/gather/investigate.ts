// Evidence that explains a verdict, or narrows a count that is in doubt without it. What cannot be read is noted, and is never an error.

import { DateTime } from 'luxon';
import type { ClickHouseSource } from '../config/sources.ts';
import { isPoint } from '../model/count.ts';
import type { Evidence } from '../model/evidence.ts';
import type { Flow } from '../model/flow.ts';
import { sumOf } from '../model/lists.ts';
import { isSharded, type TableRole, type TableStage } from '../model/pipeline.ts';
import type { Reason } from '../model/reasons.ts';
import { planCopies } from '../sources/clickhouse/investigation/copies.ts';
import { readDeduplication } from '../sources/clickhouse/investigation/deduplication.ts';
import { timeRepeats } from '../sources/clickhouse/investigation/forensics.ts';
import { planRepair } from '../sources/clickhouse/investigation/repair.ts';
import { countRepeatedHashes, readKeyHashes } from '../sources/clickhouse/key-hashes.ts';
import { summingEngineOf } from '../sources/clickhouse/summing.ts';
import type { SqlSession } from '../sources/sql/session.ts';
import { readTable } from '../sources/sql/table.ts';
import { redeliveredGaps } from '../verdict/measure/redelivery.ts';
import { askEachShard } from './each-shard.ts';
import { requireFreshReplica } from './freshness.ts';
import type { Reading } from './reading.ts';

type InquirySubject = Reason<'uninvestigated'>['subject'];
type Inquiry<Answer> = (session: SqlSession, stage: TableStage) => Promise<Answer>;

const roleOf = (subject: InquirySubject): TableRole => (subject === 'aggregate' ? subject : 'raw');

/** One answer for each shard, or none at all. */
export async function inquireOfEach<Answer>(
  reading: Reading,
  subject: InquirySubject,
  read: Inquiry<Answer>,
): Promise<Answer[] | undefined> {
  const { evidence, failure } = await askEachShard(reading, roleOf(subject), read);
  if (failure !== undefined) reading.uninvestigated.push({ code: 'uninvestigated', subject, failure });
  return evidence;
}

/** For a question whose answers cannot be added up over shards. */
export async function inquire<Answer>(
  reading: Reading,
  subject: InquirySubject,
  read: Inquiry<Answer>,
): Promise<Answer | undefined> {
  if (!isSharded(reading.pipeline[roleOf(subject)])) return (await inquireOfEach(reading, subject, read))?.[0];
  const failure = 'the stage has shards, and this is done for one table only; run the day with raw on a single shard';
  reading.uninvestigated.push({ code: 'uninvestigated', subject, failure });
  return undefined;
}

export async function gatherSumming(reading: Reading): Promise<Pick<Evidence, 'summing'>> {
  const engineOf = async (role: 'raw' | 'aggregate'): Promise<string | null> =>
    (await inquireOfEach(reading, role, summingEngineOf))?.find(Boolean) ?? null;
  const [raw, aggregate] = await Promise.all([engineOf('raw'), engineOf('aggregate')]);
  return raw || aggregate ? { summing: { raw, aggregate } } : {};
}

// This bounds the memory, at the cost of reading a larger day several times.
const MOST_HASHES_AT_ONCE = 4_000_000;

export async function gatherShardKeys(
  reading: Reading,
  { stages: { raw } }: Evidence,
): Promise<Pick<Evidence, 'repeatsAcrossShards'>> {
  const parts = Math.ceil((raw?.rows ?? 0) / MOST_HASHES_AT_ONCE);
  let repeatsAcrossShards = 0;
  for (let part = 0; part < parts; part++) {
    const hashes = await inquireOfEach(reading, 'shards', async (session, shard) => {
      if (!raw?.stale) await requireFreshReplica(session, shard);
      return readKeyHashes(session, shard, reading.window, { part, parts });
    });
    if (!hashes) return {};
    repeatsAcrossShards += countRepeatedHashes(hashes.flat());
  }
  return { repeatsAcrossShards };
}

/** When the repeats were written and, if that looks like a redelivery, why ClickHouse took them. */
export async function gatherRepeatTimes(reading: Reading): Promise<Pick<Evidence, 'forensics' | 'deduplication'>> {
  const { pipeline, window, sources } = reading;
  const { sink, raw } = pipeline;
  const firstHour = DateTime.fromMillis(window.from, { zone: window.timezone }).startOf('hour').toMillis();
  const timed = await inquire(reading, 'times', async (session, stage) =>
    timeRepeats(session, await planCopies(session, stage, window), sink.timeout, firstHour % 3_600_000),
  );
  if (!timed) return {};
  const { forensics } = timed;
  const redelivered = redeliveredGaps(forensics, sink).map(({ value }) => value);
  const spans = timed.spans.filter(({ seconds }) => redelivered.includes(seconds));
  if (spans.length === 0 || !raw?.table) return { forensics };
  const request = { table: raw.table, cluster: (sources[raw.source] as ClickHouseSource).cluster, window, spans };
  return {
    forensics,
    deduplication: await inquire(reading, 'window', (session) => readDeduplication(session, request)),
  };
}

export async function gatherHeldInserts(reading: Reading): Promise<Pick<Evidence, 'heldInserts'>> {
  const held = await inquireOfEach(reading, 'inserts', (session, { source, table, query, insertedAt = '' }) => {
    const stage = { source, table, query, time: insertedAt };
    return readTable(session, { role: 'raw', stage, window: reading.window, sumsGross: false });
  });
  return { heldInserts: held && sumOf(held, ({ rows }) => rows) };
}

export async function gatherRepair(
  reading: Reading,
  { stages }: Evidence,
  { repeats, erased }: Flow,
): Promise<Pick<Evidence, 'repair'>> {
  const { window } = reading;
  const repeatedRows = stages.raw?.repeatedRows ?? 0;
  const showsEveryRepeat =
    erased?.meaning === 'repeats' && repeats?.value === repeatedRows && isPoint(repeats.possible);
  const repair = await inquire(reading, 'repair', async (session, stage) => {
    const copies = await planCopies(session, stage, window);
    return planRepair(session, { stage, repeatedRows, showsEveryRepeat, copies, window });
  });
  return { repair };
}
