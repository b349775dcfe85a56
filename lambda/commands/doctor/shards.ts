// The part of a stage that lies in one source.
import { counted } from '../../model/figures.ts';
import { LIMITS } from '../../model/limits.ts';
import type { TableRole, TableStage } from '../../model/pipeline.ts';
import type { Trial } from '../../model/trial.ts';
import { nameParts } from '../../sources/sql/names.ts';
import { matchTables } from '../../sources/sql/patterns.ts';
import { grantOnDatabase, missingGrant } from '../grants.ts';
import type { Visit } from '../visit.ts';
import { foldTrials, type ShardTrial, someOf } from './fold.ts';
import type { Sighting } from './survey.ts';
import { examineTable } from './table.ts';

const byNumber = new Intl.Collator('en', { numeric: true }).compare;

/** Only a user who may read a whole database is told that a table is not in it. Anyone else is refused. */
async function grantToSeeAll(visit: Visit, database: string | undefined): Promise<string | undefined> {
  let name = database;
  const { failure } = await visit.inSession(async (session) => {
    name ??= (await session.query('SELECT DATABASE() AS name'))[0]?.name ?? '';
    // Each server looks at the rights before it looks for the table, but for another statement.
    const probe = visit.source.type === 'mysql' ? 'SELECT 1 FROM' : 'DESCRIBE';
    await session.query(`${probe} ${session.dialect.quote(name)}.tieout_absent`);
  });
  return failure && name && missingGrant(failure, visit.grantee) && grantOnDatabase(name, visit.grantee);
}

/** PostgreSQL lists every table. The others leave out those without a grant, and a run would not miss them. */
async function grantsToSeeAll(visit: Visit, names: string[]): Promise<string> {
  const databases = new Set(visit.source.type === 'postgres' ? [] : names.map((name) => nameParts(name).at(-2)));
  const grants = new Set<string | undefined>();
  for (const database of databases)
    if (!database?.includes('%') && !visit.hasGivenUp) grants.add(await grantToSeeAll(visit, database));
  return [...grants].filter(Boolean).join(' ');
}

async function examineMatches(visit: Visit, patterns: string[], tables: string[]): Promise<Trial[]> {
  const named = `tables (${someOf(patterns)})`;
  if (tables.length === 0) {
    const fix = await grantsToSeeAll(visit, patterns);
    const message = `${named} matches no table that this user can see in ${visit.name}.`;
    return [{ status: 'fail', message, ...(fix && { fix }) }];
  }
  const span = tables.length > 2 ? `from ${tables[0]} to ${tables.at(-1)}` : tables.join(' and ');
  const found: Trial = {
    status: 'ok',
    message: `${named} matches ${counted(tables.length, 'table')} in ${visit.name}: ${span}.`,
  };
  const isOpenEnded = patterns.some((pattern) => pattern.includes('%'));
  const fix = await grantsToSeeAll(visit, isOpenEnded ? tables : []);
  const message = `In ${visit.name}, this user sees only the tables that it was granted, so any other shard is left out unnoticed.`;
  return fix ? [found, { status: 'warn', message, fix }] : [found];
}

export async function examineStage(
  visit: Visit,
  role: TableRole,
  { tables: patterns, sources, ...stage }: TableStage,
  sighting: Sighting,
): Promise<Trial[]> {
  const examine = (table: string | undefined): Promise<Trial[]> =>
    examineTable(visit, role, { ...stage, source: visit.name, table }, sighting);
  const inSource = (trial: Trial): Trial =>
    sources ? { ...trial, message: `In ${visit.name}: ${trial.message}` } : trial;
  if (!patterns) return (await examine(stage.table)).map(inSource);

  const { evidence: matches, failure } = await visit.inSession((session) => matchTables(session, patterns));
  if (failure !== undefined) return [visit.failed(`The tables of ${visit.name} cannot be listed`, failure)];
  sighting.matches.push(matches);
  const tables = [...new Set(matches.flat())].sort(byNumber);
  const ofMatches = await examineMatches(visit, patterns, tables);
  const trials: ShardTrial[] = [];
  for (const [index, table] of (tables.length > LIMITS.shards ? [] : tables).entries()) {
    if (visit.hasGivenUp) {
      const message = `The source does not answer, which leaves ${counted(tables.length - index, 'shard')} untried, from ${table} on.`;
      trials.push({ status: 'fail', message, table });
      break;
    }
    trials.push(...(await examine(table)).map((trial) => ({ ...trial, table })));
  }
  return [...ofMatches, ...foldTrials(trials).map(inSource)];
}
