import { type KeyType, keyTypes } from '../model/cells.ts';
import { instantReader } from '../model/clock.ts';
import type { ComparedKeys, KeyFault } from '../model/evidence.ts';
import { decimalPlaces } from '../model/figures.ts';
import { sumOf } from '../model/lists.ts';
import {
  amountIn,
  type Bridge,
  type Comparison,
  currenciesOf,
  type Differences,
  type TableTotals,
} from '../model/report.ts';
import { CurrencyAccount } from './account.ts';
import { toUnits } from './amounts.ts';
import { holdingsCollector, type Side } from './holdings.ts';
import type { Intake, Matching } from './intake.ts';
import { Itemiser } from './itemiser.ts';
import { join } from './join.ts';
import { MOST_LISTED_KEYS } from './listing.ts';
import { Overlap } from './overlap.ts';

export interface Compared {
  bridge: Bridge[];
  comparison?: ComparedKeys;
  differences: Differences;
  /** What it takes to find a key again in Kafka: each part's two types, and keys that both sides hold. Never stored. */
  matching?: { types: KeyType[][]; controls: string[][] };
  /** Of each side's newest row, in epoch milliseconds; -Infinity for no row. Absent when a time is only a date. */
  newest?: { business: number; warehouse: number };
}

/** What is known of a comparison without its rows. */
export interface Subject extends Pick<Comparison, 'against' | 'keyNames' | 'statements'> {
  business: TableTotals;
  aggregate: TableTotals;
  hasAmount: boolean;
}

interface ReadRows extends Matching {
  /** The business's, and the warehouse's. */
  sides: [Side, Side];
  /** The totals of the stage that the warehouse's rows are from. */
  warehouse: TableTotals;
  margin: number;
  summing: boolean;
}

const placesOf = (stages: TableTotals[]): number =>
  stages.flatMap(({ amounts }) => amounts).reduce((most, { amount }) => Math.max(most, decimalPlaces(amount)), 0);

function currenciesIn({ business, aggregate }: Subject, more: Iterable<string | null> = []): (string | null)[] {
  const currencies = [...new Set([...currenciesOf([business, aggregate]), ...more])].sort();
  return currencies.length > 0 ? currencies : [null];
}

/** A stage's total less the business's. */
function gap({ business, hasAmount }: Subject, stage: TableTotals, currency: string | null, places: number): bigint {
  if (!hasAmount) return BigInt(stage.rows - business.rows);
  return toUnits(amountIn(stage.amounts, currency), places) - toUnits(amountIn(business.amounts, currency), places);
}

/** The totals' whole difference is unexplained. */
export function unfinishedComparison(subject: Subject, reason: string): Compared {
  const { against, keyNames, statements, business, aggregate } = subject;
  const places = placesOf([business, aggregate]);
  const lists = { largest: [], byHour: [], breakdowns: [], doubled: [], multiples: [], findings: [] };
  return {
    bridge: currenciesIn(subject).map((code) =>
      new CurrencyAccount(code, places).bridge(gap(subject, aggregate, code, places)),
    ),
    comparison: { against, unfinished: reason, keyNames, differingKeys: 0, listedKeys: 0, ...lists, statements },
    differences: [],
  };
}

/** A side without a snapshot may be written to between its totals and its rows. */
function drift(subject: Subject, rows: ReadRows, accounts: CurrencyAccount[], places: number): KeyFault[] {
  const { sides, warehouse } = rows;
  const rowsOf = ({ intakes }: Side): number => sumOf(intakes, ({ rowsInWindow }) => rowsInWindow);
  const inBusiness = Math.abs(rowsOf(sides[0]) - subject.business.rows);
  if (inBusiness > 0) return [{ id: 'changed-while-read', stage: 'business', rows: inBusiness }];
  const inWarehouse = Math.abs(rowsOf(sides[1]) - warehouse.rows);
  const ties = accounts.every((account) => account.itemised() === gap(subject, warehouse, account.currency, places));
  return ties && inWarehouse === 0 ? [] : [{ id: 'changed-while-read', stage: subject.against, rows: inWarehouse }];
}

const newestIn = ({ newest, layout }: Intake): number =>
  Number.isFinite(newest) ? Math.floor(instantReader(layout.time)(newest) / 1000) : newest;

const newestOf = ({ intakes }: Side): number => Math.max(...intakes.map(newestIn));

export async function compareRows(subject: Subject, rows: ReadRows, stop: AbortSignal): Promise<Compared> {
  const { against, keyNames, statements, business, aggregate } = subject;
  const { sides, layouts, warehouse, window, margin, summing } = rows;
  const ofRows = sides.flatMap(({ intakes }) => intakes.map((intake) => intake.places));
  const places = subject.hasAmount ? Math.max(placesOf([business, aggregate, warehouse]), ...ofRows) : 0;
  const itemiser = new Itemiser({ against, layouts, window, margin, summing, places });
  const overlap = new Overlap();
  const collector = holdingsCollector(rows, sides, places, {
    wantsSample: () => overlap.wantsMore(),
    sample: (held) => overlap.addCommon(held),
    end(held) {
      overlap.addDiffering(held);
      itemiser.add(held);
    },
  });
  await join(rows.kernel, [sides[0].spool, sides[1].spool], collector, stop);

  const { differingKeys, columns, droppedZeroKeys, timingSurplus } = itemiser;
  const noCommonKey = overlap.noCommonKey();
  const hasDates = layouts.some(({ time }) => time.isDate);
  const timeShift = hasDates ? undefined : overlap.timeShift();
  const accounts = currenciesIn(subject, itemiser.accounts.keys()).map((currency) => itemiser.accountOf(currency));
  return {
    bridge: accounts.map((account) => account.bridge(gap(subject, aggregate, account.currency, places))),
    comparison: {
      against,
      keyNames,
      differingKeys,
      ...(columns.length > 0 && { columns, keysDifferingOnlyInColumns: itemiser.keysOnlyInColumns }),
      listedKeys: Math.min(differingKeys, MOST_LISTED_KEYS),
      largest: accounts.flatMap((account) => account.largest()),
      byHour: accounts.flatMap(({ hours, currency }) =>
        hours.list(currency, places).sort((a, b) => Number(a.value) - Number(b.value)),
      ),
      breakdowns: itemiser.dimensions.map(({ name }, index) => ({
        dimension: name,
        slices: accounts.flatMap(({ dimensions, currency }) => dimensions[index]?.list(currency, places) ?? []),
      })),
      doubled: accounts.map((account) => account.doubled()),
      multiples: [...itemiser.multiples].sort(([a], [b]) => a - b).map(([multiple, keys]) => ({ multiple, keys })),
      findings: [...itemiser.faults.list(), ...drift(subject, rows, accounts, places)],
      ...(droppedZeroKeys > 0 && { droppedZeroKeys }),
      ...(noCommonKey && { noCommonKey }),
      ...(timingSurplus !== undefined && { timingSurplus }),
      ...(timeShift && { timeShift }),
      statements,
    },
    differences: itemiser.listing,
    matching: { types: keyTypes(layouts), controls: overlap.controls },
    ...(!hasDates && { newest: { business: newestOf(sides[0]), warehouse: newestOf(sides[1]) } }),
  };
}
