import { dirname } from 'node:path';
import type { Variables } from '../../config/parse.ts';
import type { ClickHouseSource } from '../../config/sources.ts';
import { ConfigError } from '../../model/errors.ts';
import { chooseWindows, type Window } from '../../model/window.ts';
import { createCredentials } from '../../sources/credentials.ts';
import { nameParts } from '../../sources/sql/names.ts';
import { Visit } from '../visit.ts';
import { toConnection } from './connection.ts';
import type { Draft } from './draft.ts';
import type { InitFlags } from './flags.ts';
import { inspect, settleTime } from './inspect.ts';
import { propose } from './propose.ts';
import type { InspectedTable } from './table.ts';

// An idle managed ClickHouse can take most of a minute to wake.
const PATIENCE_MS = 60_000;

export interface Discovery extends Pick<Draft, 'sources' | 'pipeline' | 'stages' | 'loggedTable'> {
  /** The variables that must be set to the passwords which were given in URLs. */
  toExport: string[];
}

export async function discover(flags: InitFlags, environment: Variables, timezone: string): Promise<Discovery> {
  const { businessTable, rawTable } = flags;
  if (!flags.business || !businessTable || !flags.warehouse)
    throw new ConfigError('to propose columns, give all of --business, --business-table and --warehouse');
  const warehouseTable = flags.warehouseTable ?? (nameParts(businessTable).at(-1) as string);
  const business = toConnection('business', flags.business, environment);
  const warehouse = toConnection('warehouse', flags.warehouse, environment);
  const sources = { business: business.source, warehouse: warehouse.source };
  const given = { ...business.variables, ...warehouse.variables };
  const credentials = createCredentials({ ...environment, ...given }, dirname(flags.config));
  const window = chooseWindows({}, Date.now(), timezone)[0] as Window;
  const visit = (name: string): Visit => new Visit(name, { sources, credentials, window, patienceMs: PATIENCE_MS });

  const books = await inspect(visit('business'), businessTable);
  const rows = await inspect(visit('warehouse'), rawTable ?? warehouseTable);
  const rollUps: InspectedTable[] = rawTable ? [await inspect(visit('warehouse'), warehouseTable)] : [];
  const proposals = propose([books, rows, ...rollUps]);
  for (const proposal of proposals) await settleTime(visit(proposal.settings.source), proposal);

  const roles = rawTable ? ['business', 'raw', 'aggregate'] : ['business', 'aggregate'];
  const cluster = rows.engine?.cluster;
  return {
    sources: { ...sources, warehouse: { ...(sources.warehouse as ClickHouseSource), ...(cluster && { cluster }) } },
    pipeline: (nameParts(warehouseTable).at(-1) as string).replace(/^\.|[/\\]/g, '_').slice(0, 80),
    stages: Object.fromEntries(proposals.map((proposal, index) => [roles[index], proposal])),
    loggedTable: rows.engine?.table ?? rows.name,
    toExport: Object.keys(given).filter((name) => environment[name] !== given[name]),
  };
}
