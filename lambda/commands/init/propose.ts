import type { OutlinedColumn } from '../../sources/catalogue/outline.ts';
import { addChanges } from './changes.ts';
import {
  amountScore,
  countScore,
  currencyScore,
  impliedScale,
  isWhole,
  type Score,
  sameName,
  sqlOf,
  timeScore,
  wordsOf,
  writtenDateScore,
} from './columns.ts';
import type { InspectedTable, Proposal } from './proposal.ts';

// A column of the same name in another table is likely the same thing, but not so likely as to beat any name.
const SHARED_NAME_BONUS = 2.5;

function ranked(table: InspectedTable, tables: InspectedTable[], score: Score): OutlinedColumn[] {
  const isShared = ({ name }: OutlinedColumn): boolean =>
    tables.some((other) => other !== table && other.columns.some((its) => sameName(its.name, name) && score(its) > 0));
  const total: Score = (column) => score(column) + (isShared(column) ? SHARED_NAME_BONUS : 0);
  return table.columns.filter(score).toSorted((a, b) => total(b) - total(a));
}

function alternatives(others: OutlinedColumn[]): string | undefined {
  const names = others.slice(0, 4).map(({ name }) => name);
  return names.length > 0 ? `or ${names.join(', ')}` : undefined;
}

function proposeTime(table: InspectedTable, tables: InspectedTable[]): Proposal {
  const [time, ...others] = ranked(table, tables, table.columns.some(timeScore) ? timeScore : writtenDateScore);
  if (!time) {
    const names = table.columns.map(({ name }) => name).join(', ');
    throw new Error(
      `${table.name} has no date or time column among ${names}; run tieout init alone, and write time by hand`,
    );
  }
  const settings = { source: table.source, table: table.name, time: sqlOf(table, time.name) };
  const remarks = { time: alternatives(others) };
  if (time.kind === 'other') return { settings, remarks: { time: 'a guess: it must give a date' }, writtenTime: time };
  if (!isWhole(time)) return { settings, remarks };
  return {
    settings: { ...settings, timeUnit: 'ms' },
    remarks: { ...remarks, timeUnit: 'a guess: s, ms or us' },
    writtenTime: time,
  };
}

export const isRollUp = ({ engine }: InspectedTable): boolean => /^(Summing|Aggregating)/.test(engine?.name ?? '');

/** A roll-up's rows are not the business's, so without an amount its count is held against one for each row. */
function addCount(table: InspectedTable, tables: InspectedTable[], { settings, remarks }: Proposal): void {
  const count = tables.findLast(isRollUp)?.columns.find(countScore);
  remarks.amount = 'no column looks like one in every table, so rows are compared';
  if (!count) return;
  settings.amount = table.columns.includes(count) ? summable(table, count) : '1';
}

function summable(table: InspectedTable, { name, typeName }: OutlinedColumn): string {
  return typeName.startsWith('AggregateFunction(') ? `finalizeAggregation(${sqlOf(table, name)})` : sqlOf(table, name);
}

/** Both sides have an amount or neither does, and so with a currency. */
function addMoney(table: InspectedTable, tables: InspectedTable[], { settings, remarks }: Proposal): void {
  const amounts = tables.map((each) => ranked(each, tables, amountScore)[0]);
  const [amount, ...others] = ranked(table, tables, amountScore);
  if (!amount || amounts.includes(undefined)) {
    addCount(table, tables, { settings, remarks });
    return;
  }
  settings.amount = summable(table, amount);
  remarks.amount = alternatives(others);
  // Whole numbers on both sides are in one unit, though only one side's name or comment may say which.
  const scale = impliedScale(amount) ?? amounts.map((other) => other && impliedScale(other)).find(Boolean);
  if (isWhole(amount) && scale) settings.amountScale = scale;
  else if (isWhole(amount)) remarks.amountScale = 'set it to 2 if the amount is in cents';

  const [currency] = ranked(table, tables, currencyScore);
  if (currency && tables.every(({ columns }) => columns.some(currencyScore)))
    settings.currency = sqlOf(table, currency.name);
}

interface SharedKey {
  ours: string[];
  theirs: string[];
}

function named({ columns }: InspectedTable, wanted: string): string | undefined {
  return columns.find(({ name }) => sameName(name, wanted))?.name;
}

/** The same column in the warehouse, where the `id` of `t_orders` may be called `order_id`. */
function counterpart(name: string, business: InspectedTable, rows: InspectedTable): string | undefined {
  const noun = wordsOf(business.name.split('.').at(-1) ?? '')
    .split('_')
    .findLast((word) => /\D/.test(word))
    ?.replace(/s$/, '');
  return (sameName(name, 'id') && named(rows, `${noun}_id`)) || named(rows, name);
}

/** An engine that replaces rows identifies them by its sorting key. */
function replacedBy({ engine }: InspectedTable): string[][] {
  return engine && /Replacing|Collapsing/.test(engine.name) ? [engine.sortingColumns] : [];
}

/** A unique key that both tables have, and by preference one that the warehouse sorts by. */
function chooseKey(business: InspectedTable, rows: InspectedTable): SharedKey | undefined {
  const shared = [...business.uniqueKeys, ...replacedBy(business), ...replacedBy(rows)].flatMap((key) => {
    const ours = key.flatMap((name) => named(business, name) ?? []);
    const theirs = ours.flatMap((name) => counterpart(name, business, rows) ?? []);
    return key.length > 0 && theirs.length === key.length ? [{ ours, theirs }] : [];
  });
  return shared.find(({ theirs }) => theirs.every((name) => rows.engine?.sortingColumns.includes(name))) ?? shared[0];
}

/** One proposal for each table: the business's, the one that the sink writes, and perhaps a roll-up of that. */
export function propose(tables: [InspectedTable, InspectedTable, ...InspectedTable[]]): Proposal[] {
  const [business, rows] = tables;
  const proposals = tables.map((table) => {
    const proposal = proposeTime(table, tables);
    addMoney(table, tables, proposal);
    return proposal;
  });
  const [ours, theirs] = proposals as [Proposal, Proposal];
  const key = chooseKey(business, rows);
  if (key) {
    ours.settings.key = key.ours.map((name) => sqlOf(business, name));
    theirs.settings.key = key.theirs.map((name) => sqlOf(rows, name));
  } else {
    for (const { remarks } of [ours, theirs])
      remarks.key = 'no shared unique key was found; with one, differing rows are named';
  }
  addChanges(business, rows, ours, theirs);
  return proposals;
}
