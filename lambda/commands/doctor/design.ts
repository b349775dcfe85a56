// Designs that can be read today, and will hurt later.

import type { Source } from '../../config/sources.ts';
import type { TableRole, TableStage } from '../../model/pipeline.ts';
import type { Trial } from '../../model/trial.ts';
import type { TableListing } from '../../sources/catalogue/catalogue.ts';
import { REGRESS_WORDS, regressOf } from '../../sources/catalogue/versions.ts';
import type { AmountColumn } from '../../sources/sql/columns.ts';
import { quoteTable } from '../../sources/sql/names.ts';
import { type Column, type Dialect, FLOAT_PLACES } from '../../sources/sql/session.ts';

export interface Design {
  source: Source;
  dialect: Dialect;
  /** The amount and the measures. */
  summed: AmountColumn[];
  /** Of `columns`. */
  compared: Column[];
  /** Undefined for a query. */
  listing: TableListing | undefined;
  /** Undefined where neither the catalogue nor the planner says. */
  readsWholeTable: boolean | undefined;
}

type Warning = Omit<Trial, 'status'> | undefined;

function mentions(sql: string | undefined, column: string): boolean {
  const words: string[] = sql?.match(/'[^']*'|`[^`]+`|"[^"]+"|[\p{L}\p{N}_$]+/gu) ?? [];
  return words.some((word) => word.replace(/^[`"]|[`"]$/g, '') === column);
}

/** An index finds the day when the time is its first column that the filter does not already fix. */
export function hasTimeIndex({ time, where }: TableStage, indexes: string[][]): boolean {
  return indexes.some((index) => {
    const place = index.findIndex((column) => mentions(time, column));
    return place >= 0 && index.slice(0, place).every((column) => mentions(where, column));
  });
}

function summingEngine({ listing }: Design): Warning {
  const engine = listing?.engine;
  if (!engine || !/^(Summing|Aggregating)/.test(engine.name)) return undefined;
  return {
    message: `${engine.table} adds up its rows (${engine.name}). Behind an at-least-once sink, each replayed batch is added again, and after a merge it cannot be taken out.`,
    fix: 'Drop repeats before the sink, or keep the rows in a ReplacingMergeTree and sum them with FINAL.',
  };
}

function regressingVersion(stage: TableStage, { listing }: Design): Warning {
  for (const version of [listing?.engine?.version, stage.version]) {
    const regress = version && regressOf(version, listing?.columns ?? []);
    if (!regress) continue;
    const chooser = version === listing?.engine?.version ? `${listing?.engine?.table} keeps` : 'Tieout takes';
    return {
      message: `The version (${version}) can go backwards: it is ${REGRESS_WORDS[regress]}. ${chooser} the older row then, and the update is lost.`,
      fix: "Order changes by MySQL's binlog file and position together, or by PostgreSQL's LSN; docs/recipes.md shows how.",
    };
  }
  return undefined;
}

function unnamedVersion(stage: TableStage, { listing }: Design): Warning {
  const { table, version, deleted } = listing?.engine ?? {};
  // A version that is the time of the insert orders replays, which must still count as repeats.
  if (!version || mentions(stage.version, version) || mentions(stage.insertedAt, version)) return undefined;
  if (listing?.columns.some(({ name, setAtInsert }) => name === version && setAtInsert) && !stage.version) {
    return {
      message: `${table} keeps the newest row by ${version}, which is set at each insert, and the configuration does not name it.`,
      fix: `Set insertedAt: ${version} if rows are written once, or version: ${version} if they are updated.`,
    };
  }
  const effect = stage.version
    ? `the configuration's version is ${stage.version}, so Tieout and FINAL may choose different rows`
    : 'the configuration names no version, so each update counts as a duplicate';
  const settings = [`version: ${version}`, deleted && !stage.deleted && `deleted: ${deleted}`, !stage.key && 'a key'];
  return {
    message: `${table} keeps the newest row by ${version}, but ${effect}.`,
    fix: `Set ${settings.filter(Boolean).join(' and ')}.`,
  };
}

function versionsCrossPartitions({ key, version }: TableStage, { listing }: Design): Warning {
  const engine = listing?.engine;
  if (!engine || !/Replacing|Collapsing/.test(engine.name)) return undefined;
  const inKey = (column: string): boolean => (key ?? engine.sortingColumns).some((part) => mentions(part, column));
  const changes = (column: string): boolean =>
    Boolean(version ?? engine.version ?? listing.columns.find(({ name }) => name === column)?.setAtInsert);
  const loose = engine.partitionColumns.filter((column) => !inKey(column) && changes(column)).join(', ');
  if (!loose) return undefined;
  return {
    message: `${engine.table} is partitioned by ${loose}, which is not part of the key. If it changes between versions, they lie in different partitions, where no merge joins them and FINAL may show the stale one.`,
    fix: 'Partition by a column that never changes for a key, such as its creation time.',
  };
}

function timeWithoutIndex({ table, time }: TableStage, { source, dialect, listing, readsWholeTable }: Design): Warning {
  if (!readsWholeTable) return undefined;
  const message = `No index finds a day by ${time}, so each run reads all of ${table ?? "the query's tables"}.`;
  if (!table || !listing?.indexes || !listing.columns.some(({ name }) => name === time))
    return { message, fix: 'Give time a bare column that has an index.' };
  const [on, column] = [quoteTable(listing.engine?.table ?? table, dialect), dialect.quote(time)];
  const index = dialect.quote(`by_${time}`);
  if (source.type === 'mysql') return { message, fix: `CREATE INDEX ${index} ON ${on} (${column});` };
  if (source.type === 'postgres') return { message, fix: `CREATE INDEX CONCURRENTLY ON ${on} (${column});` };
  return {
    message,
    fix: `ALTER TABLE ${on} ADD INDEX ${index} ${column} TYPE minmax; ALTER TABLE ${on} MATERIALIZE INDEX ${index};`,
  };
}

function floatAmount({ kind, typeName, setting, written }: AmountColumn): Warning {
  const isAmount = setting === 'amount';
  if (kind !== 'float') return undefined;
  return {
    message: `${isAmount ? 'The amount' : setting} (${written}) is a float (${typeName}), which cannot hold every cent. Each is rounded to ${FLOAT_PLACES} places, and large ones may still differ from the books.`,
    fix: `Store it as a decimal${isAmount ? ', or as whole cents with amountScale: 2' : ''}.`,
  };
}

function otherReplicas({ source, listing }: Design): Warning {
  const engine = listing?.engine;
  if (source.type !== 'clickhouse' || source.cluster || !(engine?.replicated || engine?.cluster)) return undefined;
  return {
    message: `${engine.table} lies on several servers, and the source has no cluster, so only one server's logs are read.`,
    fix: `Set cluster${engine.cluster ? `: ${engine.cluster}` : ''} on the source.`,
  };
}

export function designWarnings(role: TableRole, stage: TableStage, design: Design): Trial[] {
  const version = regressingVersion(stage, design) ?? unnamedVersion(stage, design);
  const fedBySink = role === 'business' ? [] : [summingEngine(design), version, otherReplicas(design)];
  return [
    ...fedBySink,
    versionsCrossPartitions(stage, design),
    timeWithoutIndex(stage, design),
    ...design.summed.map(floatAmount),
  ].flatMap((warning) => (warning ? [{ status: 'warn', ...warning }] : []));
}
