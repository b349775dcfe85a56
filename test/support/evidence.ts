import { parseConfig } from '../../lambda/config/parse.ts';
import { writeReport } from '../../lambda/render/report.ts';
import { decide } from '../../lambda/verdict/decide.ts';

const stage = { table: 't', time: 'at', amount: 'amount' };

export function pipelineWith(settings = {}) {
  const config = {
    sources: {
      db: { type: 'clickhouse', url: 'http://127.0.0.1:8123' },
      bus: { type: 'kafka', brokers: '127.0.0.1:9092' },
    },
    pipelines: { gmv: { business: { source: 'db', ...stage }, aggregate: { source: 'db', ...stage }, ...settings } },
  };
  return parseConfig(JSON.stringify(config), 'tieout.yaml').pipelines[0];
}

/** `amounts` is one figure, or figures by currency. */
export function table(rows, amounts = {}, more = {}) {
  const entries = typeof amounts === 'string' ? [[null, amounts]] : Object.entries(amounts);
  const common = { nullAmounts: 0, notes: [], statements: [] };
  return { rows, amounts: entries.map(([currency, amount]) => ({ currency, amount })), ...common, ...more };
}

export const topic = (rows, more = {}) => ({
  rows,
  messages: rows,
  accuracy: 'exact',
  notes: [],
  offsets: [],
  ...more,
});

export const inserts = (rows, notes = []) => ({ rows, droppedRetryRows: 0, notes, statements: [] });

/** The stages that the ingestion check needs, for `pipelineWith`. */
export const KAFKA_STAGES = { kafka: { source: 'bus', topics: 'orders' }, partLog: { source: 'db', tables: 't' } };

/** A day-partitioned table that is sorted by its key, whose logs are whole. */
export const merges = (rows, erasedRows, more = {}) => ({
  design: { takesDeletes: false, expires: false, keepsKeysApart: true, sortingKey: ['id'] },
  rows,
  matchingRows: rows,
  erasedRows,
  fetchedRows: 0,
  tookDeletes: false,
  sends: { collapsed: 0, straddling: 0, unseen: 0 },
  statements: [],
  ...more,
});

/** A finished comparison with the aggregate, in which so many keys are of each kind. */
export function compared(keys = {}, more = {}) {
  const line = (kind) => [kind, { rows: keys[kind] ?? 0, amount: '0' }];
  const lines = ['timing', 'missing', 'extra', 'duplicated', 'changed', 'unexplained'].map(line);
  const differingKeys = Object.values(keys).reduce((all, some) => all + some, 0);
  return {
    bridge: [{ currency: null, ...Object.fromEntries(lines), net: '0', gross: '0' }],
    comparison: { against: 'aggregate', differingKeys, doubled: [], multiples: [], findings: [], ...more },
  };
}

/** The report that a run would make of this evidence. */
export function reportOf(given) {
  const window = { from: '2026-08-14T00:00:00Z', to: '2026-08-15T00:00:00Z' };
  const evidence = { pipeline: pipelineWith(), window, stages: {}, errors: [], bridge: [], ...given };
  return writeReport(evidence, decide(evidence), { window: { date: '2026-08-14', timezone: 'UTC' }, stamp: {} });
}
