import { keyShower, showBytes } from '../keys/text.ts';
import { keyTypes, type RowLayout } from '../model/cells.ts';
import { instantReader } from '../model/clock.ts';
import { currencyOf, readAmount } from './amounts.ts';
import { BUSINESS, type Collector } from './join.ts';
import { HEADER_WORDS, IN_WINDOW, keyWords, readFields, TIME_BYTE, valueWords } from './record.ts';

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
}

export interface HeldKey {
  key: (string | null)[];
  holdings: Holding[];
}

/** Unpacks records. `layouts` are the business's and the warehouse's. */
export function holdingsCollector(
  layouts: [RowLayout, RowLayout],
  currencies: (string | null)[],
  places: number,
  receiver: Omit<Collector<HeldKey>, 'begin' | 'add'>,
): Collector<HeldKey> {
  const showKey = keyTypes(layouts).map(keyShower);
  const showDimensions = layouts.map(({ dimensions }) => dimensions.map(() => showBytes));
  const instantOf = layouts.map(({ time }) => instantReader(time));

  function add({ holdings }: HeldKey, side: number, bytes: Buffer, record: number): void {
    const header = bytes.readInt32LE(record + 4);
    const value = record + (HEADER_WORDS + keyWords(header)) * 4;
    const valueEnd = value + valueWords(header) * 4;
    const inBooks = side === BUSINESS;
    const inWindow = (header & IN_WINDOW) !== 0;
    const currency = currencies[currencyOf(bytes.readInt32LE(value))] ?? null;
    let holding = holdings.find((it) => it.inBooks === inBooks && it.inWindow === inWindow && it.currency === currency);
    if (!holding) {
      const reading = Number.POSITIVE_INFINITY;
      holding = {
        inBooks,
        inWindow,
        currency,
        copies: 0,
        nullAmounts: 0,
        units: 0n,
        reading,
        instant: reading,
        dimensions: [],
      };
      holdings.push(holding);
    }

    const units = readAmount(bytes, value, places);
    holding.copies++;
    if (units === null) holding.nullAmounts++;
    else holding.units += units;
    const reading = bytes.readDoubleLE(record + TIME_BYTE);
    if (reading >= holding.reading) return;
    holding.reading = reading;
    holding.instant = instantOf[side]?.(reading) ?? reading;
    holding.dimensions = readFields(bytes, valueEnd, showDimensions[side] ?? []);
  }

  return {
    begin: (bytes, record) => ({ key: readFields(bytes, record + HEADER_WORDS * 4, showKey), holdings: [] }),
    add,
    ...receiver,
  };
}
