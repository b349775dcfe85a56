import { keyShower, showBytes } from '../keys/text.ts';
import { columnTypes, keyTypes } from '../model/cells.ts';
import { instantReader } from '../model/clock.ts';
import { currencyOf, readAmount } from './amounts.ts';
import { columnCodecs } from './columns.ts';
import { BUSINESS, HEADER_WORDS, IN_WINDOW, TIME_BYTE } from './format.ts';
import type { Intake, Matching } from './intake.ts';
import type { Collector } from './join.ts';
import { keyWords, type PackedPlace, readField, recordWords } from './record.ts';
import type { Spool } from './spool.ts';

/** The books or the warehouse, once read. */
export interface Side {
  spool: Spool;
  intakes: Intake[];
  /** Only of a sharded stage: the name of each intake's shard. */
  shards?: string[] | undefined;
}

/** More than a key has rows, unless it is no key; and that is reported. */
const MOST_VARIANTS = 1000;
const NONE: never[] = [];

/** A key's rows that share a side, a currency, and a side of the window's bounds. */
export interface Holding {
  inBooks: boolean;
  inWindow: boolean;
  currency: string | null;
  copies: number;
  nullAmounts: number;
  units: bigint;
  /** Of the earliest row: its reading, its instant in microseconds, and its dimensions. */
  reading: number;
  instant: number;
  dimensions: (string | null)[];
  /** Each row's values of `columns`. */
  columns: (string | null)[][];
  /** The names of the shards that hold the rows. */
  shards: string[];
}

export interface HeldKey {
  key: (string | null)[];
  holdings: Holding[];
}

/** Unpacks records. */
export function holdingsCollector(
  { layouts, window, currencies }: Matching,
  sides: Side[],
  places: number,
  receiver: Omit<Collector<HeldKey>, 'begin' | 'add'>,
): Collector<HeldKey> {
  const showKey = keyTypes(layouts).map(keyShower);
  const codecs = columnCodecs(columnTypes(layouts), window.timezone);
  const instantOf = sides.map(({ intakes }) => intakes.map(({ layout }) => instantReader(layout.time)));

  function holdingFor(holdings: Holding[], inBooks: boolean, head: number): Holding {
    const inWindow = (head & IN_WINDOW) !== 0;
    const currency = currencies.codes[currencyOf(head)] ?? null;
    for (const it of holdings)
      if (it.inBooks === inBooks && it.inWindow === inWindow && it.currency === currency) return it;
    const holding: Holding = {
      inBooks,
      inWindow,
      currency,
      copies: 0,
      nullAmounts: 0,
      units: 0n,
      reading: Number.POSITIVE_INFINITY,
      instant: Number.POSITIVE_INFINITY,
      dimensions: NONE,
      columns: NONE,
      shards: NONE,
    };
    holdings.push(holding);
    return holding;
  }

  function add({ holdings }: HeldKey, side: number, cursor: PackedPlace): void {
    const { view, at: record } = cursor;
    const header = view.getInt32(record + 4, true);
    cursor.at += (HEADER_WORDS + keyWords(header)) * 4;
    const holding = holdingFor(holdings, side === BUSINESS, view.getInt32(cursor.at, true));
    const units = readAmount(cursor, places);
    holding.copies++;
    if (units === null) holding.nullAmounts++;
    else holding.units += units;
    if (codecs.length > 0) {
      const values = codecs.map(({ read }) => read(cursor));
      if (holding.copies === 1) holding.columns = [values];
      else if (holding.copies <= MOST_VARIANTS) holding.columns.push(values);
    }

    const shards = sides[side]?.shards;
    const shard = shards ? view.getInt32(record + recordWords(header) * 4 - 4, true) : 0;
    const name = shards?.[shard];
    if (name !== undefined && !holding.shards.includes(name)) holding.shards = [...holding.shards, name];
    const reading = view.getFloat64(record + TIME_BYTE, true);
    const instant = instantOf[side]?.[shard]?.(reading) ?? reading;
    if (instant >= holding.instant) return;
    holding.reading = reading;
    holding.instant = instant;
    const { dimensions } = layouts[side === BUSINESS ? 0 : 1];
    if (dimensions.length > 0) holding.dimensions = dimensions.map(() => readField(cursor, showBytes));
  }

  function begin(cursor: PackedPlace): HeldKey {
    cursor.at += HEADER_WORDS * 4;
    return { key: showKey.map((show) => readField(cursor, show)), holdings: [] };
  }
  return { begin, add, ...receiver };
}
