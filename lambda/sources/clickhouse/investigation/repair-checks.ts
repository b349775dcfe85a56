// The statements by which a repair script stops itself.
import { counted } from '../../../model/figures.ts';
import { dialect, stringLiteral } from '../dialect.ts';
import { textList } from '../system/logs.ts';
import { hashOf, scopeOf } from './copies.ts';
import type { RepairPlan } from './repair-plan.ts';

interface Checks {
  noMutation: string;
  cleanCopy: string[];
  sameRows(partition: string): string;
  sameCount(partition: string): string;
  swapped: string;
}

/** The stage's SQL may put the table's name before a column. */
export const aliased = ({ table }: RepairPlan, name: string): string => `${name} AS ${dialect.quote(table.name)}`;

export const inScope = (repair: RepairPlan, name: string): string =>
  `ifNull(${scopeOf(repair.copies, aliased(repair, name))}, 0)`;

const requireEqual = (left: string, right: string, otherwise: string): string =>
  `SELECT throwIf(\n  ${left}\n  != ${right},\n  ${stringLiteral(otherwise)})`;

const countOf = (from: string): string => `(SELECT count() FROM ${from})`;
const checksum = (hash: string, from: string): string => `(SELECT (count(), sum(cityHash64(${hash}))) FROM ${from})`;
const inPartitions = (ids: string[]): string => `_partition_id IN ${textList(ids)}`;

export function checksOf(
  repair: RepairPlan,
  { live, backup, clean }: Record<'live' | 'backup' | 'clean', string>,
): Checks {
  const { table, copies, columns, partitions, repeats } = repair;
  const rowsOf = (name: string, where: string): string =>
    checksum(hashOf(columns.map(dialect.quote)), `${aliased(repair, name)} WHERE ${where}`);
  const others = (name: string): string => rowsOf(name, `NOT ${inScope(repair, name)}`);
  const contents = (name: string, select: string): string =>
    checksum(
      'tieout_row',
      `(${select} ${copies.content} AS tieout_row FROM ${aliased(repair, name)} WHERE ${inScope(repair, name)})`,
    );
  const unchanged = (id: string, measure: (name: string, where: string) => string): string =>
    requireEqual(
      measure(live, inPartitions([id])),
      measure(backup, inPartitions([id])),
      `Partition ${id} has changed since the backup, and was not swapped. Stop the writer, and run Tieout again.`,
    );
  const mutations = `system.mutations WHERE database = ${stringLiteral(table.database)} AND table = ${stringLiteral(table.name)} AND NOT is_done`;
  return {
    noMutation: requireEqual(countOf(mutations), '0', 'A mutation is under way. Nothing was changed.'),
    cleanCopy: [
      requireEqual(
        countOf(backup),
        `${countOf(clean)} + ${repeats}`,
        `The table no longer holds the ${counted(repeats, 'repeat')} of the report, and was not changed. Run Tieout again.`,
      ),
      requireEqual(
        contents(backup, 'SELECT DISTINCT'),
        contents(clean, 'SELECT'),
        'The clean copy does not hold each row once. The table was not changed.',
      ),
      requireEqual(others(backup), others(clean), 'The clean copy changes other rows. The table was not changed.'),
    ],
    sameRows: (id) => unchanged(id, rowsOf),
    sameCount: (id) => unchanged(id, (name, where) => countOf(`${name} WHERE ${where}`)),
    swapped: requireEqual(
      rowsOf(live, inPartitions(partitions)),
      rowsOf(clean, inPartitions(partitions)),
      'The table differs from the clean copy: something wrote to it. Run Tieout again.',
    ),
  };
}
