// Reads an engine's arguments as system.tables prints them.
import { splitList } from './keys.ts';
import type { StoredTable } from './storage.ts';

export type TableDesign = Pick<StoredTable, 'engine' | 'definition' | 'sortingKey'>;

// A replicated engine's path and name come first, as strings.
const COLUMN_ARGUMENTS = /^\w+\((?:'[^']*', )*((?:`[^`]*`|[^()'`])*)\)/;

export const engineColumns = ({ definition }: TableDesign): string[] =>
  splitList(COLUMN_ARGUMENTS.exec(definition)?.[1] ?? '');

/** A Replacing table's second column marks a row as deleted. */
export const takesRowsBack = (table: TableDesign): boolean =>
  /Collapsing/.test(table.engine) || (/Replacing/.test(table.engine) && engineColumns(table).length === 2);
