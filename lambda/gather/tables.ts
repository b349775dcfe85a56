import type { Compared } from '../compare/bridge.ts';
import type { Source } from '../config/sources.ts';
import type { Evidence, TableEvidence } from '../model/evidence.ts';
import { comparability, isSharded, TABLE_ROLES, type TableRole } from '../model/pipeline.ts';
import { planRowStream } from '../sources/sql/row-stream.ts';
import { planTable, readTable, type TableRequest } from '../sources/sql/table.ts';
import { RunningComparison } from './comparison.ts';
import { withFreshSession } from './freshness.ts';
import { type Reading, readStage } from './reading.ts';
import { gatherTotals, requestFor } from './totals.ts';

interface Tables {
  /** Usually there long before the business's totals. */
  raw: Promise<TableEvidence | undefined>;
  totals: Promise<Pick<Evidence['stages'], TableRole>>;
  /** Settles after the totals, by the deadline at the latest, and never rejects. */
  compared: Promise<Compared>;
}

/** Settles with the totals, while the session goes on to read the rows from the same snapshot. */
function readTotalsThenRows(
  reading: Reading,
  source: Source,
  request: TableRequest,
  comparison: RunningComparison,
): Promise<TableEvidence> {
  const { pipeline } = reading;
  const withAmount = pipeline.business?.amount !== undefined;
  const withCurrency = withAmount && pipeline.business?.currency !== undefined;
  const streamed = { ...request, margin: pipeline.timingMargin, withAmount, withCurrency };
  return new Promise((resolve, reject) => {
    withFreshSession(reading, source, request.stage, async (session, standing) => {
      const planned = await planTable(session, request);
      const stream = planRowStream(session, streamed, planned);
      comparison.announce(request.role, stream);
      const totals = await readTable(session, { ...request, standing }, planned);
      resolve(totals);
      await comparison.readRows(request.role, stream, totals.rows);
    }).catch(reject);
  });
}

async function gatherTable(
  reading: Reading,
  role: TableRole,
  comparison: RunningComparison | undefined,
): Promise<TableEvidence | undefined> {
  const { pipeline } = reading;
  const stage = pipeline[role];
  if (!stage) return undefined;
  const evidence = await (comparison?.needs(role) && !isSharded(stage)
    ? readStage(reading, role, stage.source, (source) =>
        readTotalsThenRows(reading, source, requestFor(reading, role, stage), comparison),
      )
    : gatherTotals(reading, role));
  if (isSharded(stage) && comparison?.needs(role)) comparison.end('keys are not compared across shards');
  if (!evidence && comparison?.needs(role)) comparison.end(`the ${role} stage could not be read`);
  reading.onStage(role, evidence);
  return evidence;
}

export function gatherTables(reading: Reading): Tables {
  const { against } = comparability(reading.pipeline);
  const comparison = against && new RunningComparison(reading, against);
  const reads = TABLE_ROLES.map((role) => gatherTable(reading, role, comparison));
  const totals = Promise.all(reads).then(([business, raw, aggregate]) => ({ business, raw, aggregate }));
  return {
    raw: Promise.resolve(reads[TABLE_ROLES.indexOf('raw')]),
    totals,
    compared: totals.then((read) => comparison?.finish(read) ?? { bridge: [], differences: [] }),
  };
}
