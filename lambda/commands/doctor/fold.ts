// Shards mostly share their faults, so each is said once.
import { counted, grouped } from '../../model/figures.ts';
import { groupBy } from '../../model/lists.ts';
import type { Trial } from '../../model/trial.ts';

export interface ShardTrial extends Trial {
  table: string;
}

const MOST_NAMED = 3;
const WORD = /[\p{L}\p{N}_$]+/gu;

export function someOf(names: string[]): string {
  const unnamed = names.length - MOST_NAMED;
  return unnamed > 1 ? `${names.slice(0, MOST_NAMED).join(', ')} and ${grouped(unnamed)} more` : names.join(', ');
}

/** What is said, without the shard's own name and figures. */
function gist({ status, message, table }: ShardTrial): string {
  const own = new Set(table.match(WORD));
  const words = message.match(WORD)?.filter((word) => !own.has(word));
  return `${status} ${words?.join(' ').replace(/\d+/g, '')}`;
}

/** The fixes are all kept, so that one paste mends every shard. */
export function foldTrials(trials: ShardTrial[]): Trial[] {
  return [...groupBy(trials, gist).values()].map((alike) => {
    const [{ status, message, table }] = alike as [ShardTrial];
    const others = [...new Set(alike.map((one) => one.table))].filter((other) => other !== table);
    const fix = [...new Set(alike.flatMap((one) => one.fix ?? []))].join(' ');
    const own = message.includes(table) ? message : `In ${table}: ${message}`;
    const shared = `${own.replace(/\.?$/, '.')} The same goes for ${counted(others.length, 'other shard')}: ${someOf(others)}.`;
    return { status, message: others.length > 0 ? shared : own, ...(fix && { fix }) };
  });
}
