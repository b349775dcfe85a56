// A ClickHouse table in miniature: parts, merges, FINAL, and what part_log keeps of them.
import { groupBy, total } from './play.ts';

function summed(rows) {
  const amount = total(rows, (row) => row.amount);
  return amount === 0 ? [] : [{ ...rows[0], amount }];
}

function collapsed(rows) {
  const net = total(rows, (row) => row.sign);
  if (net === 0 && rows.at(-1).sign < 0) return [];
  const [cancel, state] = [rows.find((row) => row.sign < 0), rows.findLast((row) => row.sign > 0)];
  return [...(net <= 0 ? [cancel] : []), ...(net >= 0 ? [state] : [])];
}

export const newest = (rows) => rows.reduce((kept, row) => (row.v >= kept.v ? row : kept));

/** `reduce` is what a merge leaves of one key's rows, oldest first. */
export const DESIGNS = {
  plain: { name: 'MergeTree', of: '', reduce: (rows) => rows },
  replacing: { name: 'ReplacingMergeTree', of: '', reduce: (rows) => rows.slice(-1) },
  versioned: { name: 'ReplacingMergeTree', of: 'v', reduce: (rows) => [newest(rows)] },
  summing: { name: 'SummingMergeTree', of: 'amount', reduce: summed, sums: true },
  'roll-up': { name: 'SummingMergeTree', of: 'amount', reduce: summed, sums: true },
  collapsing: { name: 'CollapsingMergeTree', of: 'sign', reduce: collapsed },
};

export const byKey = (rows) => groupBy(rows, (row) => row.id);
export const ofDay = (rows) => rows.filter((row) => row.day === 0);

/** A part knows the inserts that led to it, and the rows that their merges erased. An empty one is dropped. */
export function fillTable(inserts, { engine }, { partitioning, optimizesOnInsert }) {
  const reduce = (rows) => byKey(rows).flatMap(DESIGNS[engine].reduce);
  const merge = (some) => {
    const read = some.flatMap((part) => part.rows);
    const rows = reduce(read);
    const erased = total(some, (part) => part.erased) + read.length - rows.length;
    return { partition: some[0].partition, rows, erased, writes: some.flatMap((part) => part.writes) };
  };
  const log = [];
  let parts = [];
  for (const { rows: given, insertedOn, thenMerges } of inserts) {
    const rows = optimizesOnInsert ? reduce(given) : given;
    const partition = partitioning === 'day' ? given[0].day : 0;
    const write = { partition, insertedOn, given, written: rows.length };
    log.push(write);
    if (rows.length > 0) parts.push({ partition, rows, erased: 0, writes: [write] });
    if (thenMerges) parts = groupBy(parts, (part) => part.partition).map(merge);
    parts = parts.filter((part) => part.rows.length > 0);
  }
  const stored = ofDay(parts.flatMap((part) => part.rows));
  return { parts, log, stored, final: reduce(stored).filter((row) => row.sign > 0 && !row.gone) };
}
