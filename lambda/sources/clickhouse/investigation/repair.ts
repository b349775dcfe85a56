// Looks at the duplicated partitions, and offers a script only where it can neither lose nor falsify a row.

import { counted, grouped } from '../../../model/figures.ts';
import type { TableStage } from '../../../model/pipeline.ts';
import type { NoRepair, Repair, TableEvidence } from '../../../model/report.ts';
import { isoInstant, type Window } from '../../../model/window.ts';
import { windowCondition } from '../../sql/bounds.ts';
import type { SqlSession } from '../../sql/session.ts';
import { dialect, splitTableName, stringLiteral } from '../dialect.ts';
import { count, figures, textList } from '../system/logs.ts';
import { findStorage, isReplicated } from '../system/storage.ts';
import { type Copies, isRepeated, scopeOf } from './copies.ts';
import type { RepairPlan } from './repair-plan.ts';
import { scratchName, writeScript } from './repair-script.ts';

interface RepairRequest {
  stage: TableStage;
  raw: TableEvidence;
  copies: Copies;
  window: Window;
}

const MOST_PARTITIONS = 50;
/** A partition with rows as young as this is still being written. */
const OPEN_MS = 600_000;

const RELOAD =
  "Load the day afresh from the books or from Kafka into a table of the same definition, with the partitions' other rows, and swap it in with REPLACE PARTITION.";

/** Why this engine's rows cannot be put right by dropping copies. */
export function engineObstacle(engine: string, { erased }: TableEvidence): NoRepair | undefined {
  if (engine === 'Distributed') {
    const instead =
      "Run Tieout with raw on each shard's own table, which gives a script for that shard. Delete copies that lie on different shards by hand.";
    return { reason: 'A Distributed table has no partitions of its own to swap.', instead };
  }
  if (!engine.endsWith('MergeTree'))
    return {
      reason: `The raw rows come from a ${engine}, which has no partitions to swap.`,
      instead: 'Point raw at the MergeTree table behind it, and run the day again.',
    };
  if (/Replacing/.test(engine)) {
    const instead =
      'Read the table with FINAL, which hides copies that share a sorting key and a partition; delete any others by hand.';
    return { reason: `A ${engine} drops copies by itself as it merges.`, instead };
  }
  const isUnmerged =
    erased?.meaning === 'repeats' && erased.rows === 0 && !erased.zeroOrRepeatedRows && erased.notes.length === 0;
  if (/Summing/.test(engine) && !isUnmerged)
    return {
      reason: 'The engine has, or may have, added repeats into its sums already, where no query can tell them apart.',
      instead: RELOAD,
    };
  if (/^(Replicated)?(Summing)?MergeTree$/.test(engine)) return undefined;
  return { reason: `A script cannot verify a copy of a ${engine}.`, instead: RELOAD };
}

/** The identical copies in each partition, less the first of each. */
async function removableRows(session: SqlSession, copies: Copies): Promise<Map<string, number>> {
  const { from } = copies.plan;
  const rows = await session.query(
    `SELECT ${figures({ tieout_partition: '_partition_id', tieout_removable: `count() - uniqExact(${copies.content})` })}
FROM ${from} WHERE ${isRepeated(copies, from, scopeOf(copies, from))}
GROUP BY _partition_id HAVING tieout_removable != '0' ORDER BY _partition_id LIMIT ${MOST_PARTITIONS + 1}`,
  );
  return new Map(rows.map((row) => [row.tieout_partition ?? '', count(row, 'tieout_removable')]));
}

async function isOpen(
  session: SqlSession,
  { stage, copies, window }: RepairRequest,
  partitions: string[],
): Promise<boolean> {
  const now = Date.now();
  if (window.to > now) return true;
  if (copies.timeColumn.kind === 'date') return false;
  const lately = windowCondition(stage, copies.timeColumn, { ...window, from: now, to: now }, dialect, OPEN_MS);
  return (
    (
      await session.query(
        `SELECT 1 FROM ${copies.plan.from} WHERE _partition_id IN ${textList(partitions)} AND ${lately} LIMIT 1`,
      )
    ).length > 0
  );
}

function conditionsOf(plan: RepairPlan, { key = [] }: TableStage): string[] {
  const { table, partitions, repeats } = plan;
  return [
    `Nothing writes to ${partitions.length === 1 ? 'partition' : 'partitions'} ${partitions.join(', ')} while it runs; pause the sink if late rows may come. The script stops if a partition has changed, but a row that arrives between that check and the swap is lost.`,
    `Identical rows with the same key (${key.join(', ')}) are never both genuine. It removes ${counted(repeats, 'such row')}, and no other.`,
    'It is run on one server, by a client that stops at the first error, such as clickhouse client --queries-file.',
    `The disk has room for two more copies of the partitions. The backup is ${scratchName('backup', plan)}.`,
    'Any table that a materialized view fills from this one is rebuilt afterwards: a swap does not reach it.',
    ...(isReplicated(table)
      ? [
          'Every replica is up. The backup lies only on the one that runs the script. Rehearse it: it has not been tested on a replicated table.',
        ]
      : []),
    ...(/Summing/.test(table.engine)
      ? [
          'No merge has added the repeats up since this report; the script stops if one has. SYSTEM STOP MERGES holds them off.',
        ]
      : []),
  ];
}

export async function planRepair(session: SqlSession, request: RepairRequest): Promise<Repair | NoRepair> {
  const { stage, raw, copies, window } = request;
  const name = splitTableName(stage.table ?? '');
  const [found] = stage.table
    ? await session.query(
        `SELECT engine FROM system.tables WHERE database = ${name.database} AND name = ${stringLiteral(name.table)}`,
      )
    : [];
  const obstacle = engineObstacle(found?.engine ?? 'query', raw);
  if (obstacle) return obstacle;

  const removable = await removableRows(session, copies);
  const partitions = [...removable.keys()];
  const repeats = [...removable.values()].reduce((sum, rows) => sum + rows, 0);
  if (partitions.length > MOST_PARTITIONS)
    return { reason: `The repeats lie in more than ${MOST_PARTITIONS} partitions.`, instead: RELOAD };
  if (repeats === 0 || repeats !== raw.repeatedRows) {
    return {
      reason: `The table holds ${counted(raw.repeatedRows ?? 0, 'repeat')}, and ${grouped(repeats)} that are identical to another row of their partition. Which of two differing copies is right, only the books can tell.`,
      instead:
        'Compare the duplicated keys in differences.csv with the books, delete the wrong copies, and run the day again.',
    };
  }
  if (await isOpen(session, request, partitions)) {
    const instead = 'Run the day again once the partition is closed, or once the sink has been paused for ten minutes.';
    return {
      reason: 'A duplicated partition is still being written, and a swap would lose the rows that arrive meanwhile.',
      instead,
    };
  }

  const [table] = await findStorage(session, [stage.table ?? '']);
  const stored = await session.query(
    `SELECT name FROM system.columns WHERE database = ${name.database} AND table = ${stringLiteral(name.table)} AND default_kind NOT IN ('ALIAS', 'EPHEMERAL') ORDER BY position`,
  );
  const stamp = (window.date ?? isoInstant(window.from)).replace(/\D/g, '');
  const plan = { table, copies, columns: stored.map((column) => column.name ?? ''), partitions, repeats, stamp };
  return { conditions: conditionsOf(plan, stage), script: writeScript(plan) };
}
