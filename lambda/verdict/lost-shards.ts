// When a shard has gone with rows of a day, that day's stored report may know more than a new one could.
import Big from 'big.js';
import { add, exceeds } from '../model/figures.ts';
import { sumOf } from '../model/lists.ts';
import { failedChecks } from '../model/outcome.ts';
import {
  amountIn,
  type MovedFigure,
  type Report,
  type Shard,
  type ShardTotals,
  type TableTotals,
} from '../model/report.ts';
import { shardName } from '../model/shards.ts';
import type { JudgedStage } from './moves.ts';
import { isDefinedAlike } from './succession.ts';

type Configured = Pick<Report, 'definitions' | 'producedBy'>;

interface Loss {
  shards: ShardTotals[];
  /** The day's rows: all of them, those that the shards held, and those of them that no other shard has now. */
  dayRows: number;
  heldRows: number;
  lostRows: number;
}

/** Rows that have moved, or that two shards held, are not lost. Under other settings a shard may be left out on purpose. */
function lossOf(earlier: Report, settings: Configured, side: JudgedStage, totals?: TableTotals): Loss | undefined {
  const was = earlier.stages[side];
  if (!was?.shards || !totals || !isDefinedAlike(earlier, settings, side)) return undefined;
  const twice = earlier.comparison?.findings.find(({ id, stage }) => id === 'key-in-two-shards' && stage === side);
  const present = new Set(totals.shards?.map(shardName));
  const shards = was.shards.filter((shard) => shard.rows > 0 && !present.has(shardName(shard)));
  const heldRows = sumOf(shards, ({ rows }) => rows);
  // A repeated key may have been in each of these shards, and in one that is left.
  const copies = ((twice?.rows ?? 0) * shards.length) / (shards.length + 1);
  const lostRows = Math.min(was.rows - copies - totals.rows, heldRows);
  return { shards, dayRows: was.rows, heldRows, lostRows };
}

/** Whether a figure has moved by over twice the shards' share of the rows, and twice what they held of it. */
function outweighs({ figure, currency, earlier, present }: MovedFigure, { shards, heldRows, dayRows }: Loss): boolean {
  // Shards do not record their measures.
  if (figure === 'measure') return false;
  const half = Big(present).minus(earlier).abs().div(2);
  const held = figure === 'rows' ? [] : shards.map(({ amounts = [] }) => amountIn(amounts, currency));
  return half.times(dayRows).gt(Big(earlier).abs().times(heldRows)) && exceeds(half, held.reduce(add, '0'), '1');
}

const tookMostAlong = ({ lostRows, heldRows }: Loss): boolean => lostRows > heldRows / 2;

/** The shards that have gone, if most of their rows went with them, and no move outweighs them. */
export function shardsBehindMove(
  earlier: Report,
  settings: Configured,
  side: JudgedStage,
  totals: TableTotals | undefined,
  figures: MovedFigure[],
): Shard[] {
  const loss = lossOf(earlier, settings, side, totals);
  return loss && tookMostAlong(loss) && !figures.some((figure) => outweighs(figure, loss)) ? loss.shards : [];
}

/** The books' shards that have gone, if a check fails no longer and they took most of their rows, or over its limit. */
export function shardsBehindRecovery(earlier: Report, report: Report): Shard[] {
  const loss = lossOf(earlier, report, 'business', report.stages.business);
  if (!loss) return [];
  const mended = failedChecks(earlier).filter((name) => name !== 'ingestion' && !failedChecks(report).includes(name));
  const limits = mended.map((name) => earlier.checks[name]?.threshold ?? '0');
  return limits.some((limit) => tookMostAlong(loss) || exceeds(loss.lostRows, loss.dayRows, limit)) ? loss.shards : [];
}
