// The text of a repair. It is only ever printed. No comment in it holds a user's text, which could end the comment.
import { dialect, stringLiteral } from '../dialect.ts';
import { isReplicated, type StoredTable } from '../system/storage.ts';
import { isRepeated } from './copies.ts';
import { aliased, checksOf, inScope } from './repair-checks.ts';
import type { RepairPlan } from './repair-plan.ts';

/** With a prefix, so that no pattern or Merge table that matches the table's name picks them up. */
export function scratchName(role: 'backup' | 'clean', { table, stamp }: Pick<RepairPlan, 'table' | 'stamp'>): string {
  return `${dialect.quote(table.database)}.${dialect.quote(`tieout_${role}_${stamp}_${table.name}`)}`;
}

/** A plain copy of a replicated table's definition would claim the same path in Keeper. */
function localEngine(table: StoredTable): string {
  if (!isReplicated(table)) return '';
  const withKeeperPath = /^Replicated(\w+)(?:\('(?:[^'\\]|\\.)*', '(?:[^'\\]|\\.)*'(?:, )?)?/;
  const engine = table.definition.replace(withKeeperPath, (whole, name) => (whole.includes('(') ? `${name}(` : name));
  return `\nENGINE = ${engine}`;
}

export function writeScript(repair: RepairPlan): string {
  const { table, copies, partitions } = repair;
  const live = `${dialect.quote(table.database)}.${dialect.quote(table.name)}`;
  const [backup, clean] = [scratchName('backup', repair), scratchName('clean', repair)];
  const checks = checksOf(repair, { live, backup, clean });
  const columns = repair.columns.map(dialect.quote).join(', ');
  const repeated = isRepeated(copies, aliased(repair, backup), inScope(repair, backup));
  const copy = (rest: string): string => `INSERT INTO ${clean} (${columns})
SELECT ${columns} FROM ${aliased(repair, backup)}
${rest}
SETTINGS insert_allow_materialized_columns = 1, optimize_on_insert = 0, insert_deduplicate = 0`;
  const replace = (target: string, id: string, source: string): string =>
    `ALTER TABLE ${target} REPLACE PARTITION ID ${stringLiteral(id)} FROM ${source}`;
  const sync = isReplicated(table) ? [`SYSTEM SYNC REPLICA ${live}`] : [];
  // A merge in a scratch table would add up the very copies that are to be told apart.
  const unmerged = (name: string): string[] => (/Summing/.test(table.engine) ? [`SYSTEM STOP MERGES ${name}`] : []);
  const earliest = copies.insertedAt ? `ORDER BY ${copies.insertedAt} ` : '';

  const steps: Record<string, string[]> = {
    'Keep a backup. If one exists from an earlier try, this stops, and leaves it as it is.': [
      ...sync,
      checks.noMutation,
      `CREATE TABLE ${backup} AS ${live}${localEngine(table)}`,
      ...unmerged(backup),
      ...partitions.map((id) => replace(backup, id, live)),
    ],
    'Build the clean copy: every row as it is, but of identical copies only the first.': [
      `CREATE TABLE ${clean} AS ${backup}`,
      ...unmerged(clean),
      copy(`WHERE NOT (${repeated})`),
      copy(`WHERE ${repeated}\n${earliest}LIMIT 1 BY ${copies.content}`),
    ],
    'Verify it.': checks.cleanCopy,
    'Swap each partition in, unless it has changed. The checksum takes a while, so the rows are counted after it.':
      partitions.flatMap((id) => [checks.sameRows(id), ...sync, checks.sameCount(id), replace(live, id, clean)]),
    'Check the result. The backup stays until you drop it.': [checks.swapped, `DROP TABLE ${clean}`],
  };
  return Object.entries(steps)
    .map(([comment, statements], index) => `-- ${index + 1}. ${comment}\n${statements.join(';\n')};\n`)
    .join('\n');
}
