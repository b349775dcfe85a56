import { counted, grouped } from '../../model/figures.ts';
import type { Cause, Deduplication } from '../../model/report.ts';
import type { Facts } from './facts.ts';

type Measured = Omit<Deduplication, 'seconds'>;

const inTwoDigits = (figure: number): number => (figure >= 10 ? Math.round(figure) : Number(figure.toPrecision(2)));

/** ClickHouse forgets a block when newer ones push it out, or on a replicated table when it is too old. */
export function windowSeconds({ blocks, limitSeconds, busiest }: Measured): number | null {
  if (blocks === 0) return 0;
  if (blocks === null || !busiest) return null;
  return Math.min(inTwoDigits((blocks * busiest.seconds) / busiest.blocks), limitSeconds ?? Number.POSITIVE_INFINITY);
}

const tooFewBlocks = ({ blocks, busiest }: Measured): boolean => blocks !== null && blocks < (busiest?.blocks ?? 1);
const tooFewSeconds = ({ limitSeconds, longestGap }: Measured): boolean =>
  limitSeconds !== null && limitSeconds < longestGap;

/** Undefined when it cannot be told. */
export function coversTheGap(window: Measured): boolean | undefined {
  if (tooFewBlocks(window) || tooFewSeconds(window)) return false;
  return window.blocks === null || !window.busiest ? undefined : true;
}

export function dedupWindowTooShort({ deduplication: window }: Facts): Cause | undefined {
  if (!window || coversTheGap(window) !== false) return undefined;
  const { setting, blocks, limitSeconds, longestGap, busiest, seconds } = window;
  const memory =
    blocks === 0
      ? 'has block deduplication switched off'
      : `remembers a block for ${seconds === null ? `at most ${limitSeconds}` : `about ${grouped(seconds)}`} s`;
  const blocksStep = busiest
    ? `Raise ${setting}: ${grouped(busiest.blocks)} would have covered this gap, and ${grouped(busiest.blocks * 2)} leaves room.`
    : `Set ${setting} above the number of blocks that the table takes in ${grouped(longestGap)} s.`;
  return {
    id: 'dedup-window-too-short',
    summary: `The table ${memory}, so it could not recognise a retry that came up to ${grouped(longestGap)} s later.`,
    basis: blocks === 0 || tooFewSeconds(window) || busiest?.counted ? 'observed' : 'inferred',
    evidence: [
      ...(blocks === null ? [] : [`${setting} is ${counted(blocks, 'block')}.`]),
      ...(limitSeconds === null ? [] : [`${setting}_seconds is ${grouped(limitSeconds)}.`]),
      ...(busiest
        ? [
            `${busiest.counted ? 'The table took' : 'At its mean rate, the table takes'} ${counted(busiest.blocks, 'block')} in the ${grouped(busiest.seconds)} s between two writes of a batch: ${grouped(inTwoDigits(busiest.blocks / busiest.seconds))} a second.`,
          ]
        : []),
    ],
    ruledOut: [],
    nextSteps: [
      ...(tooFewBlocks(window) ? [blocksStep] : []),
      ...(tooFewSeconds(window)
        ? [
            `Raise ${setting}_seconds: ${grouped(longestGap)} would have covered this gap, and ${grouped(longestGap * 2)} leaves room.`,
          ]
        : []),
      'Check that a retry carries the same insert_deduplication_token, or the very same block; otherwise no window helps.',
      'Insert fewer, larger batches, which makes the same window last longer.',
    ],
  };
}
