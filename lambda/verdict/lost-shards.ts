// When a shard has gone with rows of a day, that day's stored report may know more than a new one could.
import Big from 'big.js';
import { exceeds, subtract } from '../model/figures.ts';
import { sumOf } from '../model/lists.ts';
import { failedChecks } from '../model/outcome.ts';
import type { MovedFigure, Report, Shard, TableTotals } from '../model/report.ts';
import { shardName } from '../model/shards.ts';
import { type JudgedStage, SIDES } from './moves.ts';
import { isDefinedAlike } from './succession.ts';

type Configured = Pick<Report, 'definitions' | 'producedBy'>;

interface Loss {
  shards: Shard[];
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

/** Whether a side's rows, or its amounts, have moved by more than `share`. A shard may hold all of one currency. */
function movesBeyond(share: string, earlier: Report, figures: MovedFigure[]): boolean {
  const far = figures.filter((one) => exceeds(Big(subtract(one.present, one.earlier)).abs(), one.earlier, share));
  return SIDES.some((side) => {
    const hasMoved = (figure: MovedFigure['figure'], currency: string | null): boolean =>
      far.some((one) => one.stage === side && one.figure === figure && one.currency === currency);
    const amounts = earlier.stages[side]?.amounts ?? [];
    return hasMoved('rows', null) || (amounts.length > 0 && amounts.every((one) => hasMoved('amount', one.currency)));
  });
}

/** The shards that have gone, if most of their rows went with them, and nothing has moved by over twice their share. */
export function shardsBehindMove(
  earlier: Report,
  settings: Configured,
  side: JudgedStage,
  totals: TableTotals | undefined,
  figures: MovedFigure[],
): Shard[] {
  const loss = lossOf(earlier, settings, side, totals);
  if (!loss || loss.lostRows <= loss.heldRows / 2) return [];
  const share = Big(2 * loss.heldRows).div(loss.dayRows);
  return movesBeyond(share.toFixed(), earlier, figures) ? [] : loss.shards;
}

/** The books' shards that have gone, if a check fails no longer and they took more rows than its limit allows. */
export function shardsBehindRecovery(earlier: Report, report: Report): Shard[] {
  const loss = lossOf(earlier, report, 'business', report.stages.business);
  if (!loss) return [];
  const mended = failedChecks(earlier).filter((name) => name !== 'ingestion' && !failedChecks(report).includes(name));
  const matters = mended.some((name) => exceeds(loss.lostRows, loss.dayRows, earlier.checks[name]?.threshold ?? '0'));
  return matters ? loss.shards : [];
}
