// A projection can keep rows that a lightweight DELETE removed, and the server prefers it to the table.
// The setting that turns projections off is sent where it may be, but a readonly=1 user may not change it.

import type { SqlSession } from '../sql/session.ts';
import type { ClickHouseLink } from './connect.ts';
import { ofTable, stringLiteral } from './dialect.ts';
import { NO_PROJECTIONS, unsafeProfile } from './settings.ts';

/** True of every row. The planner takes no projection under a filter that holds arrayJoin, and still uses the indexes. */
const OWN_ROWS = 'arrayJoin([1]) = 1';

interface PlanStep {
  'Node Type': string;
  Description?: string;
  Plans?: PlanStep[];
}

/** A table is described with its database, and a projection by its name alone. */
function projectionsIn({ 'Node Type': type, Description: name = '', Plans: steps = [] }: PlanStep): string[] {
  return type === 'ReadFromMergeTree' && !name.includes('.') ? [name] : steps.flatMap(projectionsIn);
}

/** Whether the user can see the parts that hold the projection, and none of their table's parts hides a deleted row. */
async function isFresh(query: ClickHouseLink['query'], projection: string): Promise<boolean> {
  const tables = await query(
    `SELECT toString(max(has_lightweight_delete OR startsWith(name, 'patch-'))) AS hides FROM system.parts
WHERE active GROUP BY database, table HAVING max(has(projections, ${stringLiteral(projection)}))`,
  ).catch(() => []);
  return tables.length > 0 && tables.every(({ hides }) => hides === '0');
}

interface ProjectionGuard extends Required<Pick<SqlSession, 'ownRows'>> {
  /** Throws if a projection that may be stale would answer the statement all the same. */
  vet(sql: string): Promise<void>;
}

export function guardProjections({ query, usesProjections }: ClickHouseLink): ProjectionGuard {
  // The condition does not reach a table beneath a view's or a query's own GROUP BY, or in its subquery.
  let mayFallShort = false;

  async function definitionOf(name: string): Promise<string> {
    const [found] = await query(
      `SELECT create_table_query FROM system.tables WHERE ${ofTable(name)} AND match(engine, 'MergeTree$|^Distributed$')`,
    );
    return found?.create_table_query ?? '';
  }

  return {
    async ownRows(table) {
      const definition = table ? await definitionOf(table) : '';
      mayFallShort ||= !definition;
      return !definition || /\bPROJECTION\b|\bDistributed\(/.test(definition) ? OWN_ROWS : undefined;
    },
    async vet(sql) {
      if (!usesProjections || !mayFallShort || !sql.includes(OWN_ROWS)) return;
      const lines = await query(`EXPLAIN json = 1 ${sql}`);
      const plans: { Plan: PlanStep }[] = JSON.parse(lines.map(({ explain }) => explain).join('\n'));
      for (const projection of plans.flatMap(({ Plan }) => projectionsIn(Plan))) {
        if (await isFresh(query, projection)) continue;
        throw new Error('a projection would answer, and may hold deleted rows', {
          cause: unsafeProfile(NO_PROJECTIONS),
        });
      }
    },
  };
}
