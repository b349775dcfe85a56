// The totals of several days, for little more than their bare sums: a table is opened and described once for all.
import { IANAZone } from 'luxon';
import type { TableEvidence } from '../model/evidence.ts';
import { groupBy } from '../model/lists.ts';
import { sourcesOf, type TableStage } from '../model/pipeline.ts';
import type { Window } from '../model/window.ts';
import { windowCondition } from '../sources/sql/columns.ts';
import { holdsOlderRows, mayHaveExpired } from '../sources/sql/expiry.ts';
import { planTable, readTable } from '../sources/sql/table.ts';
import { type JudgedStage, SIDES } from '../verdict/moves.ts';
import type { Reading } from './reading.ts';
import { findShards, readShards } from './shards.ts';
import { requestFor, wholeStage } from './totals.ts';

export type DayTotals = Partial<Record<JudgedStage, TableEvidence>>;

/** A session may be held at one offset from UTC, so the days on either side of a clock change get their own. */
function byOffset({ sources, pipeline }: Reading, side: JudgedStage, days: Window[]): Window[][] {
  const zones = sourcesOf(pipeline[side] ?? {}).map((name) => (sources[name] as { timezone?: string }).timezone);
  const offsets = ({ from, to, timezone }: Window): string =>
    [...new Set(zones.map((zone) => zone ?? timezone))]
      .flatMap((zone) => [from, to].map((instant) => IANAZone.create(zone).offset(instant)))
      .join();
  return [...groupBy(days, offsets).values()];
}

async function readSide(
  reading: Reading,
  side: JudgedStage,
  days: Window[],
  totals: Map<Window, DayTotals>,
): Promise<void> {
  const shards = await findShards(reading, side);
  if (!shards) return;
  for (const group of byOffset(reading, side, days)) {
    const span = { ...reading, window: { ...(group[0] as Window), to: (group.at(-1) as Window).to } };
    const read = group.map(() => new Map<TableStage, TableEvidence>());
    await readShards(span, side, shards, async (session, shard, standing) => {
      const request = { ...requestFor(span, side, shard), sumsGross: false, standing };
      const planned = await planTable(session, request);
      for (const [index, window] of group.entries()) {
        const inWindow = windowCondition(shard, planned.columns.time, window, session.dialect);
        const ofDay = { ...planned, plan: { ...planned.plan, inWindow } };
        read[index]?.set(shard, await readTable(session, { ...request, window }, ofDay));
      }
    });
    // The days that were read before a fault, or before the time ran out, still count.
    for (const [index, window] of group.entries()) {
      const parts = shards.flatMap((shard) => read[index]?.get(shard) ?? []);
      if (parts.length < shards.length) return;
      totals.set(window, { ...totals.get(window), [side]: wholeStage(reading, side, shards, parts) });
    }
  }
}

/** `days` are in order. A side that could not be read is absent, and an error of the reading. */
export async function gatherDays(reading: Reading, days: Window[]): Promise<Map<Window, DayTotals>> {
  const totals = new Map<Window, DayTotals>();
  await Promise.all(SIDES.map((side) => reading.pipeline[side] && readSide(reading, side, days, totals)));
  return totals;
}

/** Whether a TTL has reached the window, and whether any row is older than it. Undefined when that could not be read. */
export async function gatherAge(
  reading: Reading,
  side: JudgedStage,
): Promise<{ isPastTtl: boolean; holdsOlder: boolean } | undefined> {
  const { window, sources } = reading;
  const shards = await findShards(reading, side);
  const found =
    shards &&
    (await readShards(reading, side, shards, async (session, shard) => ({
      isPastTtl: sources[shard.source]?.type === 'clickhouse' && (await mayHaveExpired(session, shard, window)),
      holdsOlder: await holdsOlderRows(session, shard, window),
    })));
  return found && { isPastTtl: found.some((one) => one.isPastTtl), holdsOlder: found.some((one) => one.holdsOlder) };
}
