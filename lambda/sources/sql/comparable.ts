import type { ColumnType, KeyType, RowLayout } from '../../model/cells.ts';
import type { TableStage } from '../../model/pipeline.ts';
import type { Column } from './session.ts';

const FAMILIES: Record<Column['kind'], ColumnType['family']> = {
  exact: 'number',
  float: 'number',
  boolean: 'number',
  instant: 'instant',
  wallClock: 'instant',
  date: 'date',
  other: 'text',
};

type NamedType = Pick<ColumnType, 'name' | 'typeName' | 'family'>;

export const typeOfColumn = (name: string, { kind, typeName, isCompound }: Column): NamedType => ({
  name,
  typeName,
  family: isCompound ? 'compound' : FAMILIES[kind],
});

/** A sentence for each pair of `columns` whose values could never be the same. `role` is that of the other stage. */
export function columnFaults(business: NamedType[], others: NamedType[], role: string): string[] {
  return business.flatMap((own, index) => {
    const other = others[index] ?? own;
    if (own.family === other.family && own.family !== 'compound') return [];
    const types = `${own.name} is ${own.typeName} in business, and ${other.name} is ${other.typeName} in ${role}`;
    return [
      `columns cannot be compared: ${types}; write expressions that make both a number, a text, a date or a date-time`,
    ];
  });
}

/** What of a type decides the rules by which both sides' values are made equal. */
const spellingOf = ({
  isNumber,
  isUuid,
  isBinary,
  padding,
  width,
  time,
  isFloat,
}: KeyType & Partial<ColumnType>): string =>
  [!!isNumber, !!isUuid, !!isBinary, padding, width, time && !time.isDate, !!isFloat].join();

/** The rules follow from one shard's types. This names a key's part or a column for which another's would give others. */
export function unlikeCell(
  own: RowLayout,
  first: RowLayout,
  { key = [], columns = [] }: TableStage,
): string | undefined {
  const firsts = [...first.keys, ...first.columns].map(spellingOf);
  const index = [...own.keys, ...own.columns].findIndex((type, place) => spellingOf(type) !== firsts[place]);
  return [...key.map((part) => `key (${part})`), ...columns.map((name) => `columns (${name})`)][index];
}
