// Reads a stage whose rows are compared: each table's totals and rows in one snapshot.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TableEvidence } from '../model/evidence.ts';
import type { TableRole, TableStage } from '../model/pipeline.ts';
import type { StageError } from '../model/report.ts';
import { planRowStream } from '../sources/sql/row-stream.ts';
import { planTable, readTable } from '../sources/sql/table.ts';
import type { RunningComparison } from './comparison.ts';
import { deferred } from './deferred.ts';
import type { Reading } from './reading.ts';
import { readShards, type ShardReader } from './shards.ts';
import { requestFor, wholeStage } from './totals.ts';

/** How long totals may wait for rows, before they are also asked for by themselves. */
const PATIENCE_MS = 5000;
const SHARE_OF_TIME_LEFT = 1 / 8;

/**
 * Settles with the totals, while rows may still be read. MySQL's are added up from its rows, which spares it a scan.
 * Where totals wait for rows in this way, and those are slow or fail, the totals are read again in other sessions, so that
 * a comparison that does not finish still leaves a verdict.
 */
export async function gatherComparedStage(
  reading: Reading,
  role: TableRole,
  shards: TableStage[],
  comparison: RunningComparison,
): Promise<TableEvidence | undefined> {
  const { pipeline, deadline, endsAt = Infinity } = reading;
  const { amount, currency, columns } = pipeline.business ?? {};
  const streamed = {
    margin: pipeline.timingMargin,
    withAmount: amount !== undefined,
    withCurrency: amount !== undefined && currency !== undefined,
    withColumns: columns !== undefined,
  };
  const parts = new Map<TableStage, TableEvidence>();
  const [withRows, waitsForRows] = [deferred<TableEvidence>(), deferred<void>()];
  let wasCutShort = false;

  function note(shard: TableStage, totals: TableEvidence): TableEvidence {
    parts.set(shard, totals);
    const known = parts.size === shards.length && shards.flatMap((one) => parts.get(one) ?? []);
    if (known) withRows.resolve(wholeStage(reading, role, shards, known));
    return totals;
  }

  const readShard: ShardReader<TableEvidence> = async (session, shard, standing) => {
    const request = { ...requestFor(reading, role, shard), standing };
    const planned = await planTable(session, request);
    const stream = planRowStream(session, { ...request, ...streamed }, planned);
    comparison.announce(role, stream);
    const totals =
      session.sumsSlowly && !shard.measures ? undefined : note(shard, await readTable(session, request, planned));
    if (totals) comparison.expect(totals.rows * shards.length);
    if (parts.size < shards.length) waitsForRows.resolve();
    const intake = await comparison.readRows(role, shard, stream, !totals);
    if (intake) return totals ?? note(shard, await readTable(session, request, planned, intake.totals()));
    wasCutShort = true;
    throw new Error('the comparison has ended');
  };

  const errors: StageError[] = [];
  const [failed, cutShort] = [deferred<undefined>(), deferred<undefined>()];
  const settled = new AbortController();
  void readShards({ ...reading, errors }, role, shards, readShard).then((read) => {
    if (read) return comparison.complete(role, wholeStage(reading, role, shards, read));
    // Once the stage has its totals, a fault costs only the comparison.
    const hasTotals = settled.signal.aborted || parts.size === shards.length;
    comparison.end(`the ${role} stage could not be read${hasTotals ? `: ${errors[0]?.message}` : ''}`);
    if (!wasCutShort && !hasTotals) reading.errors.push(...errors);
    (wasCutShort ? cutShort : failed).resolve(undefined);
  });

  async function byThemselves(): Promise<TableEvidence | undefined> {
    const patienceMs = Math.min(PATIENCE_MS, (endsAt - Date.now()) * SHARE_OF_TIME_LEFT);
    const isLate = waitsForRows.promise.then(() => sleep(Math.max(patienceMs, 0), undefined, settled));
    await Promise.race([isLate, cutShort.promise]);
    const apart: Reading = { ...reading, errors: [], deadline: AbortSignal.any([deadline, settled.signal]) };
    const lacking = shards.filter((shard) => !parts.has(shard));
    const summed = await readShards(
      apart,
      role,
      lacking,
      async (session, shard, standing) =>
        parts.get(shard) ?? readTable(session, { ...requestFor(reading, role, shard), standing }),
    );
    const totalsOf = (shard: TableStage): TableEvidence | never[] =>
      parts.get(shard) ?? summed?.[lacking.indexOf(shard)] ?? [];
    if (summed) return wholeStage(reading, role, shards, shards.flatMap(totalsOf));
    await cutShort.promise;
    if (!settled.signal.aborted) reading.errors.push(...apart.errors);
    return undefined;
  }
  return Promise.race([withRows.promise, failed.promise, byThemselves()]).finally(() => settled.abort());
}
