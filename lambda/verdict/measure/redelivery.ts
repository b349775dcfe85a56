// A sink gives up on an insert at its timeout, and hands the batch over again at its next offset commit. That is one
// failed round, and it puts between the two writes more than the timeout, and at most a commit interval more.

import type { Evidence } from '../../model/evidence.ts';
import { inTwoDigits } from '../../model/figures.ts';
import type { Redelivery } from '../../model/flow.ts';
import type { Pipeline } from '../../model/pipeline.ts';
import type { Frequency } from '../../model/report.ts';

type WriteTimes = NonNullable<Evidence['forensics']>;
type Sink = Pipeline['sink'];

// Longer gaps come of a restart or a reset of offsets, and any of them would fit some number of rounds.
const MOST_ROUNDS = 10;
const FEWEST_KEYS_OF_A_BATCH = 5;
const CLUSTERS = { most: 10, fewestKeys: 3, share: 0.8 };

export const keysOf = (frequencies: Frequency[]): number => frequencies.reduce((sum, { keys }) => sum + keys, 0);

/** The fewest failed rounds that explain a gap, or undefined when none do. */
export function failedRounds(gapSeconds: number, { timeout, commitInterval }: Sink): number | undefined {
  const gap = gapSeconds * 1000;
  const rounds = Math.max(Math.ceil(gap / (timeout + commitInterval)), 1);
  return gap > rounds * timeout && rounds <= MOST_ROUNDS ? rounds : undefined;
}

function roundsOf(gaps: Frequency[], sink: Sink): Frequency[] {
  return Array.from({ length: MOST_ROUNDS }, (_, index) => ({
    value: index + 1,
    keys: keysOf(gaps.filter(({ value }) => failedRounds(value, sink) === index + 1)),
  })).filter(({ keys }) => keys > 0);
}

/**
 * The gaps of redelivered batches, shortest first; none unless they account for most of the repeated keys. A batch's
 * keys are written together both times, so they share their writes, or at least their gap.
 */
export function redeliveredGaps({ gaps, batches, identicalKeys, differingKeys }: WriteTimes, sink: Sink): Frequency[] {
  const allKeys = identicalKeys + differingKeys;
  const fitting = gaps.filter(({ value }) => failedRounds(value, sink));
  const clustered =
    batches && allKeys >= batches * FEWEST_KEYS_OF_A_BATCH
      ? fitting
      : fitting
          .filter(({ keys }) => keys >= CLUSTERS.fewestKeys)
          .sort((a, b) => b.keys - a.keys)
          .slice(0, CLUSTERS.most);
  const keys = keysOf(clustered);
  const fits = identicalKeys > differingKeys && keys * 2 > allKeys && keys >= keysOf(fitting) * CLUSTERS.share;
  return fits ? clustered.toSorted((a, b) => a.value - b.value) : [];
}

/** ClickHouse forgets a block when newer ones push it out, or on a replicated table when it is too old. */
export function memoryOf(window: NonNullable<Evidence['deduplication']>): Redelivery['memory'] {
  const { blocks, limitSeconds, longestGap, busiest } = window;
  const lacksBlocks = blocks !== null && blocks < (busiest?.blocks ?? 1);
  const lacksSeconds = limitSeconds !== null && limitSeconds < longestGap;
  const atBusiest = blocks !== null && busiest ? inTwoDigits((blocks * busiest.seconds) / busiest.blocks) : undefined;
  return {
    seconds: blocks === 0 ? 0 : atBusiest === undefined ? null : Math.min(atBusiest, limitSeconds ?? Infinity),
    lacksBlocks,
    lacksSeconds,
    coversGap: lacksBlocks || lacksSeconds ? false : atBusiest === undefined ? undefined : true,
  };
}

export function measureRedelivery({ forensics, deduplication, pipeline: { sink } }: Evidence): Redelivery | undefined {
  if (!forensics) return undefined;
  const gaps = redeliveredGaps(forensics, sink);
  const memory = deduplication && memoryOf(deduplication);
  return { allRounds: roundsOf(forensics.gaps, sink), gaps, rounds: roundsOf(gaps, sink), memory };
}
