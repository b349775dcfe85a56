// Builds the SELECT of the rows that count in a window. Its columns carry a prefix, since in ClickHouse an alias
// that equals a column's name would take that column's place in WHERE.
import type { Column, Dialect } from './session.ts';

/** Every text is finished SQL. */
export interface RowsPlan {
  dialect: Dialect;
  from: string;
  /** `from` without FINAL, for finding which keys a window touches. */
  fromUnmerged: string;
  /** With FINAL, a column that all versions of a row share, and by which the table is indexed. */
  leadingColumn?: string;
  /** Hides the filter from ClickHouse's indexes, so that it applies only after FINAL. */
  hidesFilter?: boolean;
  inWindow: string;
  time: string;
  keys: string[];
  keyColumns: Column[];
  where?: string;
  amount?: string;
  /** Further values of each row, by their aliases. */
  more?: Record<string, string>;
  currency?: string;
  version?: string;
  deleted?: string;
  /** A hash of the whole row, which tells an update that kept its version from a repeat. Adds `tieout_conflict`. */
  fingerprint?: string;
  /** Keeps the rows that FINAL hides although they only repeat another. `content` is a hash of the whole row. */
  hiddenCopies?: { by: string[]; sign: string | undefined; content: string };
  /** Adds `tieout_repeat` and `tieout_keyless`, and keeps the repeats of a versioned row. */
  marksRepeats: boolean;
  /** Set for a stream of rows. Adds `tieout_at`, the keys, and `tieout_dimension_0` and so on. */
  dimensions?: string[];
}

export const subquery = (sql: string): string => `(\n${sql}\n)`;
const flag = (condition: string): string => `CASE WHEN ${condition} THEN 1 ELSE 0 END`;

const present = (parts: (string | false | undefined)[]): string[] => parts.filter((part) => typeof part === 'string');
export const keyAliases = ({ keys }: RowsPlan): string[] => keys.map((_, index) => `tieout_key_${index}`);
const byKeyOf = (plan: RowsPlan): string =>
  `PARTITION BY ${plan.keyColumns.map((column, index) => plan.dialect.identity(`tieout_key_${index}`, column)).join(', ')}`;
const valueAliases = ({ amount, currency }: RowsPlan): string[] =>
  present([amount && 'tieout_amount', currency && 'tieout_currency']);
const keyless = (plan: RowsPlan): string =>
  `(${keyAliases(plan)
    .map((key) => `${key} IS NULL`)
    .join(' AND ')})`;

function columns(plan: RowsPlan, withKeys: boolean): string[] {
  return present([
    plan.amount && `${plan.amount} AS tieout_amount`,
    ...Object.entries(plan.more ?? {}).map(([alias, sql]) => `${sql} AS ${alias}`),
    plan.currency && `${plan.currency} AS tieout_currency`,
    ...(withKeys ? plan.keys.map((key, index) => `${key} AS ${keyAliases(plan)[index]}`) : []),
    ...(plan.dimensions ?? []).map((dimension, index) => `${dimension} AS tieout_dimension_${index}`),
  ]);
}

export function counts({ inWindow, where, deleted, hidesFilter }: RowsPlan): string {
  const filter = present([inWindow, where, deleted && `NOT (${deleted})`]).join(' AND ');
  return hidesFilter ? `identity(${filter})` : filter;
}

function repeatMarks(plan: RowsPlan, sameRow: string): string {
  const repeat = flag(`ROW_NUMBER() OVER (${sameRow}) > 1 AND NOT ${keyless(plan)}`);
  return `${repeat} AS tieout_repeat, ${flag(keyless(plan))} AS tieout_keyless`;
}

/** FINAL reads every partition for a row's other versions. This changes no answer, and lets the index skip most. */
function nearWindow({ leadingColumn, fromUnmerged, inWindow }: RowsPlan): string {
  const bound = (pick: string): string => `(SELECT ${pick}(${leadingColumn}) FROM ${fromUnmerged} WHERE ${inWindow})`;
  return leadingColumn ? `\nAND ${leadingColumn} BETWEEN ${bound('min')} AND ${bound('max')}` : '';
}

/** FINAL works within a shard. A state that comes back after its cancel row is no copy: its signs add up to one. */
function copiesBehindFinal(plan: RowsPlan, selected: string): string {
  if (!plan.hiddenCopies) return '';
  const { by, sign, content } = plan.hiddenCopies;
  const key = `tuple(${by.join(', ') || content})`;
  const repeated = `SELECT ${key} FROM ${plan.fromUnmerged} WHERE ${plan.inWindow} GROUP BY ${key}, ${content} HAVING count() > 1`;
  const history = `SELECT ${selected}, ${flag(counts(plan))} AS tieout_of_window, ${sign ?? 1} AS tieout_of_sign,
shardNum() AS tieout_of_shard, ${key} AS tieout_of_key, ${content} AS tieout_of_content
FROM ${plan.fromUnmerged}\nWHERE ${key} GLOBAL IN (${repeated})`;
  const marked = `SELECT *, ROW_NUMBER() OVER (PARTITION BY tieout_of_shard, tieout_of_content) AS tieout_of_copy,
SUM(tieout_of_sign) OVER (PARTITION BY tieout_of_shard, tieout_of_key) AS tieout_of_states\nFROM ${subquery(history)}`;
  return `\nUNION ALL\nSELECT * EXCEPT '^tieout_of_' FROM ${subquery(marked)}
WHERE tieout_of_window = 1 AND tieout_of_sign = 1 AND tieout_of_copy > 1 AND tieout_of_states > 1`;
}

function plainRows(plan: RowsPlan): string {
  const wanted = plan.dimensions
    ? [`${plan.time} AS tieout_at`, ...columns(plan, true)]
    : columns(plan, plan.marksRepeats);
  const selected = wanted.join(', ') || '1 AS tieout_row';
  const rows = `SELECT ${selected}\nFROM ${plan.from}\nWHERE ${counts(plan)}${nearWindow(plan)}${copiesBehindFinal(plan, selected)}`;
  if (!plan.marksRepeats) return rows;
  const order = valueAliases(plan).join(', ');
  const sameKey = `${byKeyOf(plan)}${order && ` ORDER BY ${order}`}`;
  return `SELECT *, ${repeatMarks(plan, sameKey)}\nFROM ${subquery(rows)} AS tieout_window`;
}

/** Every version of the keys that touch the window: a later one may have moved a row out of it, or deleted it. */
function history(plan: RowsPlan): string {
  const select = `SELECT ${[
    ...columns(plan, true),
    `${plan.version} AS tieout_version`,
    `${plan.time} AS tieout_time`,
    `${plan.deleted ? flag(plan.deleted) : 0} AS tieout_deleted`,
    `${flag(counts(plan))} AS tieout_counts`,
    ...(plan.fingerprint ? [`${plan.fingerprint} AS tieout_fingerprint`] : []),
  ].join(', ')}\nFROM ${plan.from}`;
  const keys = plan.keys.join(', ');
  const touched = `(${keys}) ${plan.dialect.inOperator} (SELECT ${keys} FROM ${plan.fromUnmerged} WHERE ${plan.inWindow})`;
  if (!plan.keyColumns.some(({ nullable }) => nullable)) return `${select}\nWHERE ${touched}`;
  // IN never matches a NULL.
  const hasNull = `(${plan.keys.map((key) => `${key} IS NULL`).join(' OR ')})`;
  return `${select}\nWHERE ${touched} AND NOT ${hasNull}\nUNION ALL\n${select}\nWHERE ${plan.inWindow} AND ${hasNull}`;
}

function newestRows(plan: RowsPlan): string {
  // Between equal versions a delete wins, since it often carries the version of the row that it deletes.
  const figures = ['tieout_version', 'tieout_deleted', 'tieout_time', 'tieout_counts', ...valueAliases(plan)];
  const content = plan.fingerprint ? [...figures, 'tieout_fingerprint'] : figures;
  const byKey = byKeyOf(plan);
  const newestFirst = `${byKey} ORDER BY ${content.map((column) => `${column} ${plan.dialect.descending}`).join(', ')}`;
  const marks = plan.marksRepeats
    ? [
        `RANK() OVER (${newestFirst}) AS tieout_rank`,
        `FIRST_VALUE(tieout_counts) OVER (${newestFirst}) AS tieout_key_counts`,
        repeatMarks(plan, `${byKey}, ${content.join(', ')}`),
      ]
    : [`ROW_NUMBER() OVER (${newestFirst}) AS tieout_rank`];
  // The repeat of an old version counts on the day of the newest.
  if (plan.dimensions)
    marks.push(
      `CASE WHEN ${keyless(plan)} THEN tieout_time ELSE FIRST_VALUE(tieout_time) OVER (${newestFirst}) END AS tieout_at`,
    );
  if (plan.fingerprint) {
    const alike = `OVER (${byKey}, ${figures.join(', ')})`;
    const differs = `MIN(tieout_fingerprint) ${alike} <> MAX(tieout_fingerprint) ${alike}`;
    marks.push(`${flag(`${differs} AND NOT ${keyless(plan)}`)} AS tieout_conflict`);
  }
  const ranked = `SELECT tieout_history.*,\n${marks.join(',\n')}\nFROM ${subquery(history(plan))} AS tieout_history`;
  const newest = `tieout_counts = 1 AND (tieout_rank = 1 OR ${keyless(plan)})`;
  const repeats = plan.marksRepeats ? ' OR tieout_key_counts = 1 AND tieout_repeat = 1' : '';
  return `SELECT *\nFROM ${subquery(ranked)} AS tieout_ranked\nWHERE ${newest}${repeats}`;
}

export function selectRows(plan: RowsPlan): string {
  return plan.version ? newestRows(plan) : plainRows(plan);
}
