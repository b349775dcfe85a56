import type { KafkaStage } from '../../model/pipeline.ts';
import type { Window } from '../../model/window.ts';
import type { Batch, RecordView } from './batches.ts';
import type { Cluster } from './connect.ts';
import { CONVINCING_LEAD, Edge, lastSightings } from './edge.ts';
import { type Extent, heldFrom } from './extents.ts';
import { type Budget, type Run, readRuns } from './runs.ts';
import { sumTallies, type Tally, tallyRecord } from './tally.ts';

export interface Scan {
  /** With their edges moved to where the timestamps, taken together, put them. */
  extents: Extent[];
  tally: Tally;
  rowsByTimestamp: number;
  /** The rows that an earlier start would add, and an earlier end take away, where the timestamps allow one. */
  doubt: { atStart: number; atEnd: number };
}

export interface ScanRequest {
  window: Window;
  stage: KafkaStage;
  budget: Budget;
  /** The visitor gets each committed message of the topic that is dated in the window. */
  visitorOf?(topic: string): (record: RecordView) => void;
}

const CHUNK_BYTES = 2 ** 20;

function scanPartition(
  extent: Extent,
  lastSighting: number,
  { window, stage, visitorOf }: ScanRequest,
): { run: Run; result(): Scan } {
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
      if (end.lead >= CONVINCING_LEAD && record.timestamp >= window.to && record.offset > lastSighting)
        run.to = record.offset + 1;
      if (rows === 0 || record.timestamp < window.from || record.timestamp >= window.to) return;
      rowsByTimestamp += rows;
      visit?.(record);
    });
  const { topic, partition, low, high } = extent;
  const run: Run = { topic, partition, from, to: extent.end < low ? from : high, take };

  const result = (): Scan => {
    const last = end.cut ?? { ...tally, offsets: run.to };
    const found = start.cut ?? last;
    // Offsets before the first record that is left may have been compacted, so the start moves only past older records.
    const movesStart = extent.start >= low && found.messages + found.tombstones + found.abortedMessages > 0;
    const first = movesStart ? (found.offsets < last.offsets ? found : last) : { ...sumTallies([]), offsets: from };
    const [earlierStart = first, earlierEnd = last] = [start, end].map((edge) =>
      edge.rivalCut(last.messages - first.messages),
    );
    return {
      extents: [{ ...extent, start: movesStart ? first.offsets : extent.start, end: last.offsets }],
      tally: sumTallies([last], [first]),
      rowsByTimestamp,
      doubt: {
        atStart: Math.max(first.rows - earlierStart.rows, 0),
        atEnd: last.rows - Math.max(earlierEnd.rows, first.rows),
      },
    };
  };
  return { run, result };
}

/** Reads all that the broker holds of the window. Undefined when the budget ran out. */
export async function readScan(cluster: Cluster, extents: Extent[], request: ScanRequest): Promise<Scan | undefined> {
  const sightings = await lastSightings(cluster, extents, request.window, request.budget);
  if (!sightings) return undefined;
  const partitions = extents.map((extent, index) => scanPartition(extent, sightings[index] ?? 0, request));
  const runs = partitions.map(({ run }) => run);
  if (!(await readRuns(cluster, runs, { chunkBytes: CHUNK_BYTES }, request.budget))) return undefined;
  const results = partitions.map(({ result }) => result());
  const total = (figure: (scan: Scan) => number): number => results.reduce((sum, scan) => sum + figure(scan), 0);
  return {
    extents: results.flatMap((result) => result.extents),
    tally: sumTallies(results.map(({ tally }) => tally)),
    rowsByTimestamp: total(({ rowsByTimestamp }) => rowsByTimestamp),
    doubt: { atStart: total(({ doubt }) => doubt.atStart), atEnd: total(({ doubt }) => doubt.atEnd) },
  };
}
