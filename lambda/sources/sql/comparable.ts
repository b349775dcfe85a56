import type { ColumnType } from '../../model/cells.ts';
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
