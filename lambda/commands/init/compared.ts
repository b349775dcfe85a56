// Proposes `columns`. Only those are switched on in which a healthy pipeline should show no difference.

import { LIMITS } from '../../model/limits.ts';
import { those } from '../../model/lists.ts';
import type { OutlinedColumn } from '../../sources/catalogue/outline.ts';
import { columnFaults, typeOfColumn } from '../../sources/sql/comparable.ts';
import { quoteTable } from '../../sources/sql/names.ts';
import type { SqlSession } from '../../sources/sql/session.ts';
import { deletedScore, isWhole, sameName, sqlOf, wordsOf } from './columns.ts';
import type { InspectedTable, Proposal } from './proposal.ts';

export interface ColumnPair {
  ours: OutlinedColumn;
  theirs: OutlinedColumn;
}

const CHANGE_TIME = /_(updat|modif)|更新|修改/;
// Each side keeps these for itself.
const BOOKKEEPING = /^__|_(insert|ingest|load|sync|etl)[a-z]*_|_(version|ver|sign)_/;
// The values of a key that differs are written into the reports.
const PERSONAL =
  /_(e?mail|phone|mobile|tel|address|addr|name|password|passwd|token|secret|card|iban|ssn|ip|birth[a-z]*)_|姓名|电话|手机|地址|身份证/;
const SAMPLED_ROWS = 10_000;

function isTaken(table: InspectedTable, { settings }: Proposal, column: OutlinedColumn): boolean {
  const { time, amount, currency, version, insertedAt, key = [] } = settings;
  return [time, amount, currency, version, insertedAt, ...key].includes(sqlOf(table, column.name));
}

const differsByDesign = (column: OutlinedColumn): boolean =>
  [BOOKKEEPING, CHANGE_TIME].some((names) => names.test(wordsOf(column.name))) ||
  Boolean(column.setAtInsert || deletedScore(column));

/** The columns of one name and of like types that nothing else compares. */
export function pairColumns(
  business: InspectedTable,
  rows: InspectedTable,
  books: Proposal,
  copy: Proposal,
): ColumnPair[] {
  if (!books.settings.key) return [];
  return business.columns.flatMap((ours) => {
    const theirs = rows.columns.find(({ name }) => sameName(name, ours.name));
    if (!theirs || isTaken(business, books, ours) || isTaken(rows, copy, theirs)) return [];
    const isComparable =
      columnFaults([typeOfColumn(ours.name, ours)], [typeOfColumn(theirs.name, theirs)], 'raw').length === 0;
    return isComparable && ![ours, theirs].some(differsByDesign) ? [{ ours, theirs }] : [];
  });
}

/** ClickHouse stores 0 or an empty text in place of a NULL that its column cannot hold. Only counts are read. */
export async function findLostNulls(session: SqlSession, table: string, pairs: ColumnPair[]): Promise<ColumnPair[]> {
  const { dialect } = session;
  const suspects = pairs.filter(({ ours, theirs }) => ours.nullable && !theirs.nullable);
  if (suspects.length === 0) return [];
  const names = suspects.map(({ ours }) => dialect.quote(ours.name));
  const counts = names.map((name, index) => `${dialect.asText(`(COUNT(*) - COUNT(${name}))`)} AS nulls_${index}`);
  const [row] = await session.query(
    `SELECT ${counts.join(', ')} FROM (SELECT ${names.join(', ')} FROM ${quoteTable(table, dialect)} LIMIT ${SAMPLED_ROWS}) AS tieout_rows`,
  );
  return suspects.filter((_, index) => row?.[`nulls_${index}`] !== '0');
}

function doubtOf({ ours, theirs }: ColumnPair): string | undefined {
  if (PERSONAL.test(wordsOf(ours.name))) return 'would show in reports';
  if ([ours, theirs].some(({ kind }) => kind === 'float')) return 'a float';
  if (ours.kind === 'instant' || ours.kind === 'wallClock') return 'zone or precision may differ';
  if (ours.traits?.isBinary || /json/i.test(ours.typeName)) return 'may be written another way';
  const isWholeOnOneSide = ours.kind === 'exact' && theirs.kind === 'exact' && isWhole(ours) !== isWhole(theirs);
  return isWholeOnOneSide || ours.scale > theirs.scale ? 'unit or decimals may differ' : undefined;
}

export function addColumns(
  [business, rows]: [InspectedTable, InspectedTable],
  [books, copy]: [Proposal, Proposal],
  pairs: ColumnPair[],
  lostNulls: ColumnPair[],
): void {
  const takesUpdates = copy.settings.version || /Replacing|Collapsing/.test(rows.engine?.name ?? '');
  const missesUpdates = !takesUpdates && business.columns.some(({ name }) => CHANGE_TIME.test(wordsOf(name)));
  const doubted = pairs.map((pair) => ({
    ...pair,
    doubt: doubtOf(pair) ?? (lostNulls.includes(pair) ? 'holds NULL, which the warehouse cannot' : undefined),
  }));
  const safe = doubted.filter(({ doubt }) => !doubt).slice(0, LIMITS.columns);
  const sides = [
    [business, books, 'ours'],
    [rows, copy, 'theirs'],
  ] as const;
  for (const [table, { settings, remarks }, side] of sides) {
    const names = safe.map((pair) => sqlOf(table, pair[side].name));
    const others = doubted.flatMap(({ doubt, ...pair }) =>
      doubt ? `${sqlOf(table, pair[side].name)}${side === 'ours' ? ` (${doubt})` : ''}` : [],
    );
    if (names.length > 0 && !missesUpdates) settings.columns = names;
    remarks.columns =
      those(
        names.length > 0 && missesUpdates && `[${names.join(', ')}], if updates to them reach the warehouse`,
        others.length > 0 && `left out: ${others.join(', ')}`,
      ).join('; ') || undefined;
  }
}
