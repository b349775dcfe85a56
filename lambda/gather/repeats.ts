// Looks into the raw rows' repeats: when they were written, why ClickHouse took them, and how to remove them.
import { DateTime } from 'luxon';
import type { ClickHouseSource } from '../config/sources.ts';
import type { TableStage } from '../model/pipeline.ts';
import type { Investigation, Stages, TableEvidence } from '../model/report.ts';
import { planCopies } from '../sources/clickhouse/investigation/copies.ts';
import { readDeduplication } from '../sources/clickhouse/investigation/deduplication.ts';
import { timeRepeats } from '../sources/clickhouse/investigation/forensics.ts';
import { planRepair } from '../sources/clickhouse/investigation/repair.ts';
import { windowSeconds } from '../verdict/causes/dedup-window-too-short.ts';
import { redeliveredGaps, roundsOf } from '../verdict/causes/rounds.ts';
import type { Inquire } from './inquire.ts';
import type { Reading } from './reading.ts';

async function timing(
  { pipeline: { sink }, window, sources }: Reading,
  stage: TableStage,
  inquire: Inquire,
): Promise<Investigation> {
  const firstHour = DateTime.fromMillis(window.from, { zone: window.timezone }).startOf('hour').toMillis();
  const timed = await inquire(stage.source, 'The repeats could not be timed', async (session) =>
    timeRepeats(session, await planCopies(session, stage, window), sink.timeout, firstHour % 3_600_000),
  );
  if (!timed) return {};
  const forensics = { ...timed.forensics, rounds: roundsOf(timed.forensics.gaps, sink) };
  const redelivered = redeliveredGaps(forensics, sink).map(({ value }) => value);
  const spans = timed.spans.filter(({ seconds }) => redelivered.includes(seconds));
  const { table } = stage;
  if (spans.length === 0 || !table) return { forensics };
  const { cluster } = sources[stage.source] as ClickHouseSource;
  const measured = await inquire(stage.source, 'The deduplication window could not be read', (session) =>
    readDeduplication(session, { table, cluster, window, spans }),
  );
  return { forensics, ...(measured && { deduplication: { ...measured, seconds: windowSeconds(measured) } }) };
}

async function repairing(
  { window }: Reading,
  stage: TableStage,
  raw: TableEvidence,
  inquire: Inquire,
): Promise<Investigation> {
  const planned = await inquire(stage.source, 'No repair could be planned', async (session) =>
    planRepair(session, { stage, raw, copies: await planCopies(session, stage, window), window }),
  );
  if (!planned) return {};
  return 'reason' in planned ? { noRepair: planned } : { repair: planned };
}

export async function investigateRepeats(reading: Reading, stages: Stages, inquire: Inquire): Promise<Investigation> {
  const [stage, raw] = [reading.pipeline.raw, stages.raw];
  if (!stage || !raw) return {};
  const timed = stage.insertedAt && raw.repeatedRows ? await timing(reading, stage, inquire) : {};
  return { ...timed, ...(await repairing(reading, stage, raw, inquire)) };
}
