import { dialect, ofTable } from '../clickhouse/dialect.ts';
import { findStorage } from '../clickhouse/system/storage.ts';
import type { Row, SqlSession } from '../sql/session.ts';
import type { Catalogue, Engine, ListedColumn, TableListing } from './catalogue.ts';

const TEXT = /'(?:[^'\\]|\\.)*'/g;
const NAME = /`((?:[^`\\]|\\.)+)`|\w+/g;
const MINMAX_INDEX = /\bINDEX \S+ (.+?) TYPE minmax/g;

// A sorting key that starts with columns of few values still narrows a range of the next.
const FEW_VALUES = /^(LowCardinality|Enum|Bool|U?Int8)/;

function namesIn(sql: string): string[] {
  return [...sql.replace(TEXT, '').matchAll(NAME)].map(([bare, quoted]) => quoted?.replace(/\\(.)/g, '$1') ?? bare);
}

const asNamePart = (name: string): string => (/^[^.`"]+$/.test(name) ? name : `\`${name.replaceAll('`', '``')}\``);

interface Described {
  found: Row | undefined;
  columns: Row[];
}

async function readDefinition(session: SqlSession, name: string): Promise<Described> {
  const [found] = await session.query(
    `SELECT engine, engine_full, create_table_query, partition_key, sorting_key, primary_key
    FROM system.tables WHERE ${ofTable(name)}`,
  );
  const columns = await session.query(
    `SELECT name, type, comment, default_kind, default_expression FROM system.columns
    WHERE ${ofTable(name, 'table')} AND default_kind != 'EPHEMERAL' ORDER BY position`,
  );
  return { found, columns };
}

function versioning(name: string, [first, second]: string[]): Pick<Engine, 'version' | 'deleted'> {
  if (name === 'ReplacingMergeTree') return { version: first, deleted: second };
  if (name === 'VersionedCollapsingMergeTree') return { version: second, deleted: `${dialect.quote(first ?? '')} < 0` };
  return {};
}

function storageOf(
  table: string,
  { found, columns }: Described,
  cluster?: string,
): Pick<TableListing, 'engine' | 'indexes'> {
  if (!found?.engine?.endsWith('MergeTree')) return { indexes: undefined };
  const typeOf = (name: string): string | undefined =>
    columns.find((column) => column.name === name)?.type ?? undefined;
  const columnsIn = (sql?: string | null): string[] => [...new Set(namesIn(sql ?? '').filter(typeOf))];
  const name = found.engine.replace(/^(Replicated|Shared)/, '');
  const partitionColumns = columnsIn(found.partition_key);
  const skipped = [...(found.create_table_query ?? '').matchAll(MINMAX_INDEX)].flatMap(([, sql]) => columnsIn(sql));
  return {
    engine: {
      table,
      name,
      cluster,
      replicated: name !== found.engine,
      ...versioning(name, namesIn(/^\w+\((.*?)\)/.exec(found.engine_full?.replace(TEXT, '') ?? '')?.[1] ?? '')),
      sortingColumns: columnsIn(found.sorting_key),
      partitionColumns,
    },
    indexes: [
      columnsIn(found.primary_key).filter((column) => !FEW_VALUES.test(typeOf(column) ?? '')),
      ...[...partitionColumns, ...skipped].map((column) => [column]),
    ],
  };
}

function toListed({ name, comment, default_expression }: Row): ListedColumn {
  return {
    name: name ?? '',
    comment: comment ?? '',
    setAtInsert: /\b(now|now64|today)\(/.test(default_expression ?? ''),
  };
}

async function list(session: SqlSession, table: string): Promise<TableListing> {
  const named = await readDefinition(session, table);
  const listing = { columns: named.columns.map(toListed), uniqueKeys: [], indexes: undefined };
  if (!/^(Distributed|MaterializedView)$/.test(named.found?.engine ?? ''))
    return { ...listing, ...storageOf(table, named) };
  // The user need not be able to see the table behind it.
  const [stored] = await findStorage(session, [table]).catch(() => []);
  if (!stored) return listing;
  const behind = [stored.database, stored.name].map(asNamePart).join('.');
  return { ...listing, ...storageOf(behind, await readDefinition(session, behind), stored.cluster) };
}

async function account(session: SqlSession): Promise<string> {
  const [row] = await session.query('SELECT currentUser() AS account');
  const user = row?.account ?? '';
  return /^[a-z_]\w*$/i.test(user) ? user : dialect.quote(user);
}

export const clickHouseCatalogue: Catalogue = { account, list };
