import type { DifferenceKind } from '../model/report.ts';
import type { HeldKey, Holding } from './holdings.ts';

/** A larger multiple counts as this one, so that a report's list of them stays short and its figures exact. */
const MOST_MULTIPLE = 1000;

export interface MatchRules {
  /** The warehouse adds up the rows of a key, and drops a sum of zero. */
  summing: boolean;
  /** Whether a row in the window and one beyond it may be the same, seen on either side of midnight. */
  straddle(inside: Holding, outside: Holding): boolean;
}

/** What a key does to one currency. A side shows its rows beyond the window where they are the explanation. */
export interface Effect {
  currency: string | null;
  units: bigint;
  business: Holding | undefined;
  warehouse: Holding | undefined;
}

interface Classified {
  kind: DifferenceKind;
  effects: Effect[];
  /** How many times the warehouse holds or sums a duplicated key. */
  multiple?: number;
  /** Set when nothing but `columns` differs. */
  isOnlyInColumns?: true;
}

export interface ColumnDifference {
  index: number;
  business: string | null;
  warehouse: string | null;
}

/** Of a key that both sides hold in the window: the columns in which one side has a value that the other lacks. */
export function unequalColumns({ key, holdings }: HeldKey): ColumnDifference[] {
  if (holdings[0]?.columns.length === 0 || key.every((part) => part === null)) return [];
  const [inBooks = [], inWarehouse = []] = [true, false].map((side) =>
    holdings.flatMap((it) => (it.inWindow && it.inBooks === side ? it.columns : [])),
  );
  const [ours, theirs] = [inBooks[0], inWarehouse[0]];
  if (!ours || !theirs) return [];
  const differences: ColumnDifference[] = [];
  for (let index = 0; index < ours.length; index++) {
    const business = inBooks.find((row) => inWarehouse.every((other) => other[index] !== row[index]));
    const warehouse = inWarehouse.find((row) => inBooks.every((other) => other[index] !== row[index]));
    if (business || warehouse)
      differences.push({
        index,
        business: (business ?? ours)[index] ?? null,
        warehouse: (warehouse ?? theirs)[index] ?? null,
      });
  }
  return differences;
}

export function copiesOf(holdings: Holding[], inBooks: boolean, inWindow: boolean): number {
  return holdings.reduce((sum, it) => (it.inBooks === inBooks && it.inWindow === inWindow ? sum + it.copies : sum), 0);
}

function agree({ units, business, warehouse }: Effect, summing: boolean): boolean {
  if (units !== 0n || !business || business.nullAmounts !== (warehouse?.nullAmounts ?? 0)) return false;
  const copies = warehouse?.copies ?? 0;
  return summing ? copies <= business.copies : copies === business.copies;
}

function effectsOf(holdings: Holding[]): Effect[] {
  const effects: Effect[] = [];
  for (const holding of holdings) {
    if (!holding.inWindow) continue;
    let effect = effects.find(({ currency }) => currency === holding.currency);
    if (!effect) {
      effect = { currency: holding.currency, units: 0n, business: undefined, warehouse: undefined };
      effects.push(effect);
    }
    if (holding.inBooks) effect.business = holding;
    else effect.warehouse = holding;
    effect.units += holding.inBooks ? -holding.units : holding.units;
  }
  return effects;
}

/** The whole number by which the warehouse's amount is the business's, or 0. */
function factor({ business, warehouse }: Effect): number {
  if (!business?.units || !warehouse || warehouse.units % business.units !== 0n) return 0;
  const times = warehouse.units / business.units;
  return times > MOST_MULTIPLE ? MOST_MULTIPLE : Number(times);
}

/** The window holds the key on one side only: in the books, or else in the warehouse. */
function oneSided(holdings: Holding[], effects: Effect[], inBooks: boolean, rules: MatchRules): Classified {
  const inside = holdings.find(({ inWindow }) => inWindow) as Holding;
  const outside = holdings.find((it) => it.inBooks !== inBooks && rules.straddle(inside, it));
  const absent: Classified = { kind: inBooks ? 'missing' : 'extra', effects };
  if (!outside) return absent;

  const shown = effects.map((effect) => ({ ...effect, [inBooks ? 'warehouse' : 'business']: outside }));
  // A row beyond the window that has its own counterpart there explains nothing inside it.
  const matched = copiesOf(holdings, inBooks, false);
  if (copiesOf(holdings, !inBooks, false) > matched) return { kind: 'timing', effects: shown };
  const countedOnTwoDays =
    !inBooks && effects.some(({ currency, units }) => currency === outside.currency && units === outside.units);
  return countedOnTwoDays ? { kind: 'duplicated', effects: shown, multiple: matched + inside.copies } : absent;
}

/** Undefined when the key does not differ within the window. */
export function classify(
  { key, holdings }: HeldKey,
  rules: MatchRules,
  differsInColumns: boolean,
): Classified | undefined {
  const all = effectsOf(holdings);
  const effects = all.filter((effect) => !agree(effect, rules.summing));
  const first = effects[0];
  if (!first)
    return differsInColumns ? { kind: 'changed', effects: all.slice(0, 1), isOnlyInColumns: true } : undefined;
  const [inBooks, inWarehouse] = [copiesOf(holdings, true, true), copiesOf(holdings, false, true)];
  // Rows without any key are not known to be the same order, so they are neither late nor repeated.
  if (key.every((part) => part === null))
    return { kind: inWarehouse === 0 ? 'missing' : inBooks === 0 ? 'extra' : 'changed', effects };
  if (inBooks === 0 || inWarehouse === 0) return oneSided(holdings, effects, inBooks > 0, rules);

  const multiple = Math.max(Math.ceil(inWarehouse / inBooks), rules.summing ? factor(first) : 0);
  return multiple > 1 ? { kind: 'duplicated', effects, multiple } : { kind: 'changed', effects };
}
