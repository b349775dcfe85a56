import type { Erasures } from './inserts.ts';
import type { Amount, Qualified } from './stage.ts';

export interface TableTotals {
  rows: number;
  /** Empty when the stage has no `amount`. */
  amounts: Amount[];
  nullAmounts: number;
  grossAmounts?: Amount[];
  repeatedRows?: number;
  repeatedAmounts?: Amount[];
  nullKeys?: number;
  /** Keys whose newest version is held by rows that differ only in columns that Tieout does not total. */
  conflictingKeys?: number;
  /** Set when the table's engine may collapse rows as it merges. */
  collapsesRows?: boolean;
  /** Set when there are many of these rows for each business row. */
  finerGrain?: boolean;
  statements: string[];
}

export interface TableFigures extends TableTotals, Qualified {
  /** Reasons why these figures cannot support a pass. */
  doubts: string[];
  /** Only on raw rows that collapse. */
  erased?: Erasures;
}
