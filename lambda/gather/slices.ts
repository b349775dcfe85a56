// The totals of each `breakdownBy`'s values on both sides. One dimension is held in memory at a time.
import { keyRule } from '../keys/rules.ts';
import { keyShower } from '../keys/text.ts';
import type { KeyType } from '../model/cells.ts';
import { type Dimension, isOnBothSides, pairDimensions } from '../model/dimensions.ts';
import type { Evidence, SliceEvidence } from '../model/evidence.ts';
import { add, grouped } from '../model/figures.ts';
import { LIMITS } from '../model/limits.ts';
import { runnableChecks, type TableStage } from '../model/pipeline.ts';
import type { SliceTotal } from '../model/report.ts';
import { compareSlices } from '../model/slices.ts';
import { readSlices, type SliceSum } from '../sources/sql/slices.ts';
import type { Reading } from './reading.ts';
import { findShards, readShards } from './shards.ts';
import { requestFor } from './totals.ts';

type Role = 'business' | 'aggregate';

/** Totals as one text, since a hundred thousand objects and their figures take several times the memory. */
type PackedSums = string;

interface SlicedSide {
  role: Role;
  /** As this side's `breakdownBy` has it. */
  dimension: string;
  /** Shards may differ in a column's type, and so in how they write a value. The keys are the types, as JSON. */
  byType: Map<string, Map<string, PackedSums>>;
  isOverLimit: boolean;
  isStale: boolean;
  failure?: string;
  statements: Set<string>;
}

const sliceKey = (currency: string | null, value: string | null): string => JSON.stringify([currency, value]);

/** Adds figure to figure. An empty one is absent. */
function addSums(known: PackedSums | undefined, figures: string[]): PackedSums {
  const earlier = known?.split(' ') ?? [];
  return figures
    .map((figure, at) => (figure && earlier[at] ? add(earlier[at], figure) : figure || earlier[at]))
    .join(' ');
}

function addShard(side: SlicedSide, type: KeyType, sums: SliceSum[]): void {
  const known = side.byType.get(JSON.stringify(type)) ?? new Map<string, PackedSums>();
  side.byType.set(JSON.stringify(type), known);
  for (const { currency, bytes, total, gross = '' } of sums) {
    const key = sliceKey(currency, bytes);
    known.set(key, addSums(known.get(key), [total, gross]));
  }
  side.isOverLimit ||= known.size > LIMITS.slices;
}

async function readSide(whole: Reading, role: Role, place: number, countsFirst: boolean): Promise<SlicedSide> {
  // What goes wrong here is no error of the stage, whose totals stand.
  const reading: Reading = { ...whole, errors: [] };
  const dimension = reading.pipeline[role]?.breakdownBy?.[place] as string;
  const side: SlicedSide = {
    role,
    dimension,
    byType: new Map(),
    isOverLimit: false,
    isStale: false,
    statements: new Set(),
  };
  const shards = await findShards(reading, role);
  await readShards(reading, role, shards ?? [], async (session, shard, standing) => {
    if (side.isOverLimit) return;
    const request = { ...requestFor(reading, role, shard), dimension, countsFirst };
    const { type, sums, statements } = await readSlices(session, request);
    for (const statement of statements) side.statements.add(statement);
    side.isStale ||= standing.stale.length > 0 && !standing.hasDetour;
    if (sums) addShard(side, type, sums);
    else side.isOverLimit = true;
  });
  const [error] = reading.errors;
  return { ...side, failure: error && `${error.source}: ${error.message}` };
}

type Paired = Omit<SliceTotal, 'dimension' | 'difference'>;

/** Values are the same where keys would be. It empties the sides. */
function* pair(sides: SlicedSide[], zone: string): Iterable<Paired> {
  const types = sides.flatMap(({ byType }) => [...byType.keys()].map((type): KeyType => JSON.parse(type)));
  const show = keyShower(types);
  const paired = new Map<string, PackedSums>();
  for (const { role, byType } of sides) {
    for (const [type, sums] of byType) {
      const rule = keyRule(JSON.parse(type), types, zone);
      for (const [written, packed] of sums) {
        const [currency, bytes]: [string | null, string | null] = JSON.parse(written);
        const [total = '', gross = ''] = packed.split(' ');
        const span = bytes === null ? null : { bytes: Buffer.from(bytes, 'latin1'), start: 0, end: bytes.length };
        if (span) rule?.(span);
        const key = sliceKey(currency, span && show(span));
        paired.set(key, addSums(paired.get(key), role === 'business' ? [total, '', gross] : ['', total, gross]));
        sums.delete(written);
      }
    }
  }
  for (const [key, packed] of paired) {
    const [currency, value]: [string | null, string | null] = JSON.parse(key);
    const [business, aggregate, base] = packed.split(' ');
    yield { value, currency, business: business || '0', aggregate: aggregate || '0', ...(base && { base }) };
  }
}

/** A limit that cannot be applied must not look as if it held. */
function refuseLimit({ pipeline, errors }: Reading, { role, dimension }: SlicedSide): void {
  if (pipeline.thresholds.deviation.perSlice === undefined) return;
  const message = `breakdownBy (${dimension}) has more slices than the limit of ${grouped(LIMITS.slices)}, so thresholds.deviation.perSlice cannot be applied to it; remove one of the two`;
  errors.push({ stage: role, source: (pipeline[role] as TableStage).source, message });
}

async function gatherDimension(reading: Reading, dimension: Dimension, rows: number): Promise<SliceEvidence> {
  const { name, inBusiness, inWarehouse } = dimension;
  // The warehouse answers first, so that the business database is never asked for a dimension that is too large.
  const aggregate = await readSide(reading, 'aggregate', inWarehouse, rows > LIMITS.slices);
  const stops = (side: SlicedSide): boolean => side.isOverLimit || side.failure !== undefined;
  const sides = stops(aggregate) ? [aggregate] : [await readSide(reading, 'business', inBusiness, false), aggregate];
  const common = { name, statements: sides.flatMap(({ statements }) => [...statements]) };
  const stopped = sides.find(stops);
  if (!stopped) {
    const stale = sides.filter(({ isStale }) => isStale).map(({ role }) => role);
    return { ...common, ...compareSlices(name, pair(sides, reading.window.timezone)), stale };
  }
  if (stopped.isOverLimit) refuseLimit(reading, stopped);
  const why = stopped.isOverLimit ? { isOverLimit: true } : { failure: stopped.failure };
  return { ...common, ...compareSlices(name, []), stale: [], ...why };
}

/** For use once the totals are in, so that it takes neither their time nor their connections. It never rejects. */
export async function gatherSlices(reading: Reading, stages: Evidence['stages']): Promise<Evidence['slices']> {
  const { pipeline } = reading;
  const { business, aggregate } = stages;
  if (!business || !aggregate || !runnableChecks(pipeline).includes('deviation')) return undefined;
  const dimensions = pairDimensions(pipeline.business?.breakdownBy ?? [], pipeline.aggregate?.breakdownBy ?? []);
  const gathered: SliceEvidence[] = [];
  for (const dimension of dimensions.filter(isOnBothSides))
    gathered.push(await gatherDimension(reading, dimension, aggregate.rows));
  return gathered.length > 0 ? gathered : undefined;
}
