import { parseConfig } from '../../lambda/config/parse.ts';

const stage = { table: 't', time: 'at', amount: 'amount' };

export function pipelineWith(settings = {}) {
  const config = {
    sources: { db: { type: 'clickhouse', url: 'http://127.0.0.1:8123' } },
    pipelines: { gmv: { business: { source: 'db', ...stage }, aggregate: { source: 'db', ...stage }, ...settings } },
  };
  return parseConfig(JSON.stringify(config), 'tieout.yaml').pipelines[0];
}

/** `amounts` is one figure, or figures by currency. */
export function table(rows, amounts = {}, more = {}) {
  const entries = typeof amounts === 'string' ? [[null, amounts]] : Object.entries(amounts);
  const common = { nullAmounts: 0, accuracy: 'exact', notes: [], doubts: [], statements: [] };
  return { rows, amounts: entries.map(([currency, amount]) => ({ currency, amount })), ...common, ...more };
}
