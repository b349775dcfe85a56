// SQL that tells which raw rows are copies of each other. The forensics and the repair must agree on it.
import type { TableStage } from '../../../model/pipeline.ts';
import type { Window } from '../../../model/window.ts';
import { columnOrExpression } from '../../sql/names.ts';
import { counts, type RowsPlan } from '../../sql/rows.ts';
import type { Column, SqlSession } from '../../sql/session.ts';
import { planTable } from '../../sql/table.ts';
import { dialect } from '../dialect.ts';

export interface Copies {
  plan: RowsPlan;
  timeColumn: Column;
  /** Hashes: of the key, and of all that the writer sent but `insertedAt`. */
  key: string;
  content: string;
  hasKey: string;
  insertedAt: string | undefined;
}

/** Of the values' bytes, since text would confuse the two times of the hour that daylight saving repeats. */
export const hashOf = (values: string[]): string => `sipHash128(formatRow('RowBinary', ${values.join(', ')}))`;

/** Far faster, and as exact as the keys that are compared with the books. */
export const keyHashOf = (keys: string[]): string => `sipHash128(toString(tuple(${keys.join(', ')})))`;

function namesIn(sql: string): string[] {
  const words = sql
    .replace(/'[^']*'/g, '')
    .matchAll(/`([^`]+)`|"([^"]+)"|([\p{L}_][\p{L}\p{N}_$]*)(?![\p{L}\p{N}_$(])/gu);
  return [...words].map(([, inBackticks, inQuotes, bare]) => inBackticks ?? inQuotes ?? bare ?? '');
}

export async function planCopies(session: SqlSession, stage: TableStage, window: Window): Promise<Copies> {
  const { plan, columns, relation } = await planTable(session, { role: 'raw', stage, window, sumsGross: false });
  const sent =
    relation?.sentColumns ??
    (await session.query(`DESCRIBE (SELECT * FROM ${plan.from})`)).map(({ name }) => name ?? '');
  const ofTheWrite = namesIn(stage.insertedAt ?? '');
  const derived = [...plan.keys, plan.amount, plan.currency, plan.version].filter((sql) => sql !== undefined);
  const content = hashOf([
    ...new Set([...sent.filter((name) => !ofTheWrite.includes(name)).map(dialect.quote), ...derived]),
  ]);
  return {
    plan: { ...plan, from: plan.fromUnmerged },
    timeColumn: columns.time,
    // Behind FINAL lie a key's earlier states too, so only equal rows are copies there.
    key: plan.from === plan.fromUnmerged ? keyHashOf(plan.keys) : content,
    content,
    hasKey: `(${plan.keys.map((key) => `${key} IS NOT NULL`).join(' OR ')})`,
    insertedAt: stage.insertedAt && columnOrExpression(stage.insertedAt, dialect),
  };
}

/** Of the rows in `scope`, those whose key comes more than once. Only these few are then grouped or sorted. */
export function isRepeated({ key }: Copies, from: string, scope: string): string {
  return `${scope} AND ${key} GLOBAL IN (SELECT ${key} AS tieout_key FROM ${from} WHERE ${scope} GROUP BY tieout_key HAVING count() > 1)`;
}

/** The rows that the stage judges, and no others. Under `version`, these are all the window's versions of its keys. */
export function scopeOf({ plan, key, hasKey }: Copies, from: string): string {
  const judged = plan.version
    ? `${plan.inWindow} AND ${key} IN (SELECT ${key} FROM ${from} WHERE ${counts(plan)})`
    : counts(plan);
  return `${judged} AND ${hasKey}`;
}
