import Big from 'big.js';
import { expect } from 'vitest';
import { parseConfig } from '../../lambda/config/parse.ts';
import { chooseWindows } from '../../lambda/model/window.ts';
import { reconcile } from '../../lambda/run/task.ts';
import { createCredentials } from '../../lambda/sources/credentials.ts';
import { record } from './recordings.ts';
import { createTable, DATE, execute, INSTANT, NOON, nullable, SOURCES } from './world.ts';

export const LINES = ['timing', 'missing', 'extra', 'duplicated', 'changed', 'unexplained'];

export function expectBalanced({ stages, bridge }) {
  for (const lines of bridge) {
    const total = ({ amounts, rows }) =>
      stages.business.amounts.length + stages.aggregate.amounts.length === 0
        ? rows
        : (amounts.find(({ currency }) => currency === lines.currency)?.amount ?? 0);
    const bridged = LINES.reduce((sum, line) => sum.plus(lines[line].amount), Big(total(stages.business)));
    expect(bridged.toFixed()).toBe(Big(total(stages.aggregate)).toFixed());
  }
}

/** Reconciles without storing, so that every difference is at hand. The bridge must balance. */
export async function compare(pipeline, { sources, date = DATE, deadline, onStage = () => {}, ...top } = {}) {
  const text = JSON.stringify({ sources: { ...SOURCES, ...sources }, pipelines: { gmv: pipeline }, ...top });
  const config = parseConfig(text, 'tieout.yaml', { variables: {} });
  const [window] = chooseWindows({ date }, 0, config.timezone);
  const { report, differences } = await reconcile(
    config.pipelines[0],
    window,
    { runId: 'test' },
    {
      sources: config.sources,
      concurrency: config.concurrency,
      credentials: createCredentials({}, '.'),
      deadline: deadline ?? new AbortController().signal,
      onStage,
      onEvidence: record,
      storedReport: async () => undefined,
    },
  );
  expectBalanced(report);
  return { ...report, differences: [...differences] };
}

/** As `compare`, for a run in which everything is read and itemised. */
export async function itemise(...args) {
  const report = await compare(...args);
  expect(report.errors).toEqual([]);
  expect(report.comparison.unfinished).toBeUndefined();
  expect(report.comparison.findings.map(({ id }) => id)).not.toContain('changed-while-read');
  for (const { unexplained } of report.bridge) expect(Number(unexplained.amount)).toBe(0);
  return report;
}

/** Each difference as "kind key effect", in a fixed order. */
export const listed = ({ differences }) =>
  differences
    .map(({ kind, key, effect, currency }) =>
      [kind, key.map((part) => part ?? 'NULL').join('|'), Big(effect).toFixed(), currency].filter(Boolean).join(' '),
    )
    .sort();

export const BOOKS = ['mysql', 'postgres'];
export const AMOUNT = nullable('DECIMAL(38, 2)');

/** A stage with the columns id, amount and at, and then `more`. A row without a time is at noon. */
export async function ordersIn(source, rows, { id = 'BIGINT', amount = AMOUNT, more = {}, engine } = {}) {
  const timed = rows.map(([key, value, at = NOON, ...rest]) => [key, value, at, ...rest]);
  const stage = await createTable(source, { id, amount, at: INSTANT, ...more }, timed, engine);
  return { ...stage, key: 'id', amount: 'amount' };
}

/** Orders 1 to `count`, of 10.00 each and all at noon, made inside the server. */
export async function manyOrdersIn(source, count, amount = '10') {
  const stage = await ordersIn(source, [], { amount: 'DECIMAL(12, 2)' });
  const thousand = `JSON_TABLE(CONCAT('[', REPEAT('0,', 999), '0]'), '$[*]' COLUMNS (n FOR ORDINALITY))`;
  const ids = {
    mysql: `SELECT (a.n - 1) * 1000 + b.n AS id FROM ${thousand} AS a, ${thousand} AS b`,
    postgres: `SELECT generate_series(1, ${count}) AS id`,
    clickhouse: `SELECT number + 1 AS id FROM numbers(${count})`,
  }[source];
  const rows = `SELECT id, ${amount}, TIMESTAMP '${NOON}' FROM (${ids}) AS ids WHERE id <= ${count}`;
  await execute(source, `INSERT INTO ${stage.table} ${rows}`);
  return stage;
}
