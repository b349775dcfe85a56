// What a server's catalogue says of a table, for `tieout init` and `tieout doctor`. Nothing here reads a row.
import type { Source } from '../../config/sources.ts';
import { quoteTable } from '../sql/names.ts';
import type { Column, SqlSession } from '../sql/session.ts';
import type { Catalogue, ListedColumn, TableListing } from './catalogue.ts';

export type OutlinedColumn = ListedColumn & Column;

export interface Outline extends TableListing {
  columns: OutlinedColumn[];
}

export async function catalogueOf({ type }: Source): Promise<Catalogue> {
  if (type === 'mysql') return (await import('./mysql.ts')).mysqlCatalogue;
  if (type === 'postgres') return (await import('./postgres.ts')).postgresCatalogue;
  return (await import('./clickhouse.ts')).clickHouseCatalogue;
}

/** The types are those that a run sees. */
export async function outlineTable(source: Source, session: SqlSession, table: string): Promise<Outline> {
  const from = quoteTable(table, session.dialect);
  // For a wrong name or a missing right, the server's own message is the clearest.
  await session.describe(`SELECT 1 FROM ${from}`);
  const listing = await (await catalogueOf(source)).list(session, table);
  const names = listing.columns.map(({ name }) => session.dialect.quote(name));
  const types = await session.describe(`SELECT ${names.join(', ')} FROM ${from}`);
  return { ...listing, columns: listing.columns.map((column, index) => ({ ...(types[index] as Column), ...column })) };
}
