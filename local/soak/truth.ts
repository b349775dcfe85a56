// What really happened to each day, as the script that did it knows. Other limits are the manual's defaults.
import { dateOf } from './clock.ts';

export type PipelineName = 'orders' | 'payments';
export type Hop = 'producer' | 'sink' | 'table' | 'aggregate';

/** The limits that the configuration sets. */
export const DIFFERING_KEYS_PERCENT = 2;
export const SLICE_PERCENT = 10;

export interface Entry {
  id: number;
  at: number;
  cents: bigint;
  currency: string;
  shop: string;
  status: string;
}

export const taxOn = (cents: bigint): bigint => (cents * 19n) / 119n;

/** A row of the dashboard's table. A roll-up has no id and no status. */
export interface Shown {
  currency: string;
  shop: string;
  cents: bigint;
  tax: bigint;
  id?: number;
  status?: string;
}

export interface Harm {
  name: string;
  /** Where it was done. To name another hop is wrong, as is any for harm that was done to the books. */
  hop: Hop | 'unknown';
  /** None of the day's rows or changes was lost or gained on the way, so no hop is due. */
  losesNoRow?: true | undefined;
}

export interface DayTruth {
  /** The books' rows of the day, by id. */
  entries: Map<number, Entry>;
  /** Messages that Kafka took on the day, and the rows that the sink wrote for them less that. */
  sent: number;
  sinkSurplus: number;
  /** Rows that reached the warehouse a second time. */
  repeats: number;
  /** Rows that a second shard of the books holds too. */
  copies: Entry[];
  faults: Harm[];
}

/** Cents by name: `EUR`, `tax EUR` or `north EUR`. */
export type Sums = Map<string, bigint>;

export interface Standing {
  /** The limits that the day is beyond, in words. */
  breaches: string[];
  /** Whether the dashboard shows what the books hold, to the cent and in every column. */
  ties: boolean;
  totals: Record<'business' | 'aggregate', Sums>;
  /** What the dashboard shows too much, for each shop that differs. */
  sliceGaps: Sums;
  wrongStatuses: number;
}

export class Truth {
  private readonly days = new Map<string, DayTruth>();

  on(date: string): DayTruth {
    const day = this.days.get(date) ?? {
      entries: new Map(),
      sent: 0,
      sinkSurplus: 0,
      repeats: 0,
      copies: [],
      faults: [],
    };
    this.days.set(date, day);
    return day;
  }

  at(instant: number): DayTruth {
    return this.on(dateOf(instant));
  }
}

const size = (cents: bigint): bigint => (cents < 0n ? -cents : cents);

function addUp(terms: [name: string, cents: bigint][]): Sums {
  const sums: Sums = new Map();
  for (const [name, cents] of terms) sums.set(name, (sums.get(name) ?? 0n) + cents);
  return sums;
}

const totalsOf = (rows: Shown[]): Sums =>
  addUp(
    rows.flatMap(({ currency, cents, tax }): [string, bigint][] => [
      [currency, cents],
      [`tax ${currency}`, tax],
    ]),
  );

const slicesOf = (rows: Shown[]): Sums =>
  addUp(rows.map(({ shop, currency, cents }) => [`${shop} ${currency}`, cents]));

/** What `shown` has too much, wherever the two differ. */
export function gapsBetween(right: Sums, shown: Sums): Sums {
  const gaps = addUp([...shown, ...[...right].map(([name, cents]): [string, bigint] => [name, -cents])]);
  return new Map([...gaps].filter(([, gap]) => gap !== 0n));
}

const beyond = (percent: number, books: Sums, gaps: Sums): string[] =>
  [...gaps]
    .filter(([name, gap]) => size(gap) * 100n > size(books.get(name) ?? 0n) * BigInt(percent))
    .map(([name, gap]) => `${name} off by ${gap} of ${books.get(name) ?? 0n} cents`);

function compareKeys({ entries }: DayTruth, dashboard: Shown[]): { differing: number; wrongStatuses: number } {
  const pairs = dashboard.map((shown) => ({ shown, entry: entries.get(shown.id as number) }));
  const equal = pairs.filter(({ shown, entry }) => shown.cents === entry?.cents && shown.status === entry.status);
  return {
    differing: entries.size + pairs.filter(({ entry }) => !entry).length - equal.length,
    wrongStatuses: pairs.filter(({ shown, entry }) => entry && shown.status !== entry.status).length,
  };
}

/** The books are all the rows of all their shards. Only the orders' dashboard has keys and statuses. */
export function standingOf(pipeline: PipelineName, day: DayTruth, dashboard: Shown[]): Standing {
  const { entries, copies, sent, sinkSurplus, repeats } = day;
  const books = [...entries.values(), ...copies].map((entry) => ({ ...entry, tax: taxOn(entry.cents) }));
  const totals = { business: totalsOf(books), aggregate: totalsOf(dashboard) };
  const gaps = gapsBetween(totals.business, totals.aggregate);
  const sliceGaps = gapsBetween(slicesOf(books), slicesOf(dashboard));
  const { differing = 0, wrongStatuses = 0 } = pipeline === 'orders' ? compareKeys(day, dashboard) : {};
  const breaches = [
    ...beyond(1, totals.business, gaps),
    ...beyond(SLICE_PERCENT, slicesOf(books), sliceGaps),
    ...(differing * 100 > books.length * DIFFERING_KEYS_PERCENT ? [`${differing} of ${books.length} keys differ`] : []),
    ...(repeats * 20 > books.length ? [`${repeats} repeats of ${books.length} rows`] : []),
    ...(-sinkSurplus * 100 > sent ? [`${-sinkSurplus} of ${sent} messages not inserted`] : []),
  ];
  return { breaches, ties: gaps.size + sliceGaps.size + differing === 0, totals, sliceGaps, wrongStatuses };
}
