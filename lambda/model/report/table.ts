import type { Erasures } from './inserts.ts';
import type { Amount, Stage } from './stage.ts';

export interface TableEvidence extends Stage {
  /** Empty when the stage has no `amount`. */
  amounts: Amount[];
  nullAmounts: number;
  grossAmounts?: Amount[];
  repeatedRows?: number;
  repeatedAmounts?: Amount[];
  nullKeys?: number;
  /** Keys whose newest version is held by rows that differ only in columns that Tieout does not total. */
  conflictingKeys?: number;
  /** Reasons why these figures cannot support a pass. */
  doubts: string[];
  /** Set when the table's engine may collapse rows as it merges. */
  collapsesRows?: boolean;
  /** Only on raw rows that collapse. */
  erased?: Erasures;
  /** Set when there are many of these rows for each business row. */
  finerGrain?: boolean;
  statements: string[];
}
