import type { KafkaStage } from '../../core/config/schema.ts';
import type { Window } from '../../core/window.ts';
import type { Batch, RecordView } from './batches.ts';
import type { Cluster } from './connect.ts';
import { type Extent, heldFrom } from './extents.ts';
import { type Budget, type Run, readRuns } from './runs.ts';
import { sumTallies, type Tally, tallyRecord } from './tally.ts';

export interface Scan {
  /** With their edges moved to where the timestamps, taken together, put them. */
  extents: Extent[];
  tally: Tally;
  rowsByTimestamp: number;
}

export interface ScanRequest {
  window: Window;
  stage: KafkaStage;
  budget: Budget;
  /** The visitor gets each committed message of the topic that is dated in the window. */
  visitorOf?(topic: string): (record: RecordView) => void;
}

const CHUNK_BYTES = 2 ** 20;
// The window has ended once this many more records were dated after it than before its end.
const CONVINCING_LEAD = 5000;

/** Finds the offset that leaves the fewest records on the wrong side of an instant, and the tally up to there. */
class Edge {
  private readonly instant: number;
  private cut: Tally | undefined;
  /** Records dated at or after the instant, less those before it, since the best cut so far. */
  lead = 0;

  constructor(instant: number) {
    this.instant = instant;
  }

  see({ offset, timestamp }: RecordView, before: Tally): void {
    if (timestamp >= this.instant) {
      if (this.lead++ === 0) this.cut = { ...before, offsets: offset };
    } else if (this.lead > 0 && --this.lead === 0) this.cut = undefined;
  }

  /** Its `offsets` is the cut's own offset. */
  tallyAtCut(atEnd: Tally): Tally {
    return this.cut ?? atEnd;
  }
}

function scanPartition(extent: Extent, { window, stage, visitorOf }: ScanRequest): { run: Run; result(): Scan } {
  const [from, tally] = [heldFrom(extent), sumTallies([])];
  const [start, end] = [new Edge(window.from), new Edge(window.to)];
  const visit = visitorOf?.(extent.topic);
  let rowsByTimestamp = 0;
  const take = (batch: Batch): void =>
    batch.eachRecord((record) => {
      if (record.offset < from || record.offset >= run.to) return;
      // A marker is dated by its commit, whatever the dates of its records.
      if (batch.kind !== 'marker') {
        start.see(record, tally);
        end.see(record, tally);
      }
      const rows = tallyRecord(tally, batch.kind, record, stage.rowsPerMessage);
      if (end.lead >= CONVINCING_LEAD) run.to = record.offset + 1;
      if (rows === 0 || record.timestamp < window.from || record.timestamp >= window.to) return;
      rowsByTimestamp += rows;
      visit?.(record);
    });
  const { topic, partition, low, high } = extent;
  const run: Run = { topic, partition, from, to: extent.end < low ? from : high, take };

  const result = (): Scan => {
    const last = end.tallyAtCut({ ...tally, offsets: run.to });
    const found = start.tallyAtCut(last);
    // Offsets before the first record that is left may have been compacted, so the start moves only past older records.
    const movesStart = extent.start >= low && found.messages + found.tombstones + found.abortedMessages > 0;
    const first = movesStart ? (found.offsets < last.offsets ? found : last) : { ...sumTallies([]), offsets: from };
    return {
      extents: [{ ...extent, start: movesStart ? first.offsets : extent.start, end: last.offsets }],
      tally: sumTallies([last], [first]),
      rowsByTimestamp,
    };
  };
  return { run, result };
}

/** Reads all that the broker holds of the window. Undefined when the budget ran out. */
export async function readScan(cluster: Cluster, extents: Extent[], request: ScanRequest): Promise<Scan | undefined> {
  const partitions = extents.map((extent) => scanPartition(extent, request));
  const runs = partitions.map(({ run }) => run);
  if (!(await readRuns(cluster, runs, CHUNK_BYTES, request.budget))) return undefined;
  const results = partitions.map(({ result }) => result());
  return {
    extents: results.flatMap((result) => result.extents),
    tally: sumTallies(results.map(({ tally }) => tally)),
    rowsByTimestamp: results.reduce((sum, { rowsByTimestamp }) => sum + rowsByTimestamp, 0),
  };
}
