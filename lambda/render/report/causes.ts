// The words for each cause: what happened, the evidence, what was ruled out, and what to do.

import type { CauseFinding } from '../../model/findings.ts';
import { those } from '../../model/lists.ts';
import type { Cause } from '../../model/report.ts';
import { aggregateDefinition, summingAmplification } from './causes/aggregate.ts';
import {
  binlogReplay,
  deletesDroppedWords,
  feedStopped,
  snapshotReplay,
  updatesDroppedWords,
  versionRegressed,
} from './causes/changes.ts';
import { producerLoss, upstreamReplay } from './causes/producer.ts';
import {
  dedupWindowTooShort,
  insertLatency,
  mergeBackpressure,
  sinkRedelivery,
  sinkRestart,
} from './causes/redelivery.ts';
import { sinkLag, sinkLoss, sinkReadsAborted } from './causes/sink.ts';
import { timeShift, timing } from './causes/time.ts';
import { columnsDifferWords, measureDiffersWords, slicesDifferWords } from './causes/values.ts';
import type { CauseWords, Day } from './day.ts';

export const CAUSE_WORDS = {
  'producer-loss': producerLoss,
  'upstream-replay': upstreamReplay,
  'feed-stopped': feedStopped,
  'snapshot-replay': snapshotReplay,
  'binlog-replay': binlogReplay,
  'updates-dropped': updatesDroppedWords,
  'deletes-dropped': deletesDroppedWords,
  'version-regressed': versionRegressed,
  'sink-restart': sinkRestart,
  'sink-lag': sinkLag,
  'sink-loss': sinkLoss,
  'sink-reads-aborted': sinkReadsAborted,
  'sink-redelivery': sinkRedelivery,
  'dedup-window-too-short': dedupWindowTooShort,
  'summing-amplification': summingAmplification,
  'aggregate-definition': aggregateDefinition,
  'insert-latency-near-timeout': insertLatency,
  'merge-backpressure': mergeBackpressure,
  'time-shift': timeShift,
  timing,
  'columns-differ': columnsDifferWords,
  'measure-differs': measureDiffersWords,
  'slices-differ': slicesDifferWords,
} satisfies Record<string, CauseWords>;

export type WordedCause = keyof typeof CAUSE_WORDS;

export function writeCause(finding: CauseFinding<WordedCause>, day: Day): Cause {
  const { id, basis, hop, minor } = finding;
  const words: CauseWords = CAUSE_WORDS[id];
  const { summary, evidence, ruledOut = [], nextSteps } = words(finding, day);
  return {
    id,
    summary,
    basis,
    ...(hop && { hop }),
    evidence: those(...evidence),
    ruledOut: those(...ruledOut),
    nextSteps: those(...nextSteps),
    ...(minor && { minor }),
  };
}
