// Books and a warehouse whose past days can be changed on either side, with a pager and a store.
import { readFileSync } from 'node:fs';
import { exitStatus, run } from '../../lambda/run/run.ts';
import { makeOrders } from '../../local/seed/orders.ts';
import { createPager } from './aws.ts';
import { august, nightAfter, reportsBeside } from './nights.ts';
import { books, execute, warehouse, writeConfig } from './world.ts';

const PER_DAY = 20;
const orders = makeOrders(31 * PER_DAY, { from: Date.parse('2026-08-01'), to: Date.parse('2026-09-01') }, '50.00');
const firstId = (day) => (day - 1) * PER_DAY + 1;

/** Twenty orders of 50.00 on each day of August. */
export async function shop(settings = {}) {
  const [business, aggregate] = await Promise.all([books(orders), warehouse([orders])]);
  await execute('clickhouse', `SYSTEM START MERGES ${aggregate.table}`);
  const change = {
    business: (sql) => execute('mysql', sql.replace('$', business.table)),
    aggregate: (sql) => execute('clickhouse', `ALTER TABLE ${aggregate.table} ${sql} SETTINGS mutations_sync = 2`),
  };
  const three = (day) => `id >= ${firstId(day)} AND id < ${firstId(day) + 3}`;
  return {
    pipeline: { business, aggregate, sink: { commitInterval: '1ms' }, ...settings },
    change,
    firstId,
    refund: (day, amount = 0) => change.business(`UPDATE $ SET amount = ${amount} WHERE ${three(day)}`),
    deliver: (day, amount = 0) => change.aggregate(`UPDATE amount = ${amount} WHERE ${three(day)}`),
  };
}

export async function nightsOf(pipelines, settings = {}) {
  const pager = await createPager();
  const configFile = writeConfig(undefined, { pipelines, ...settings });
  const variables = { TIEOUT_PAGER: pager.arn, TIEOUT_REPORTS: reportsBeside(configFile) };
  const optionsFor = (day) => ({ configFile, variables, scheduledAt: nightAfter(day) });
  const path = (day, file = 'report.json', pipeline = 'gmv') => reportsBeside(configFile, pipeline, august(day), file);
  const brief = ({ json }) => `${json.kind} ${json.severity} ${json.incidentKey}`;
  async function night(day, { progress, ...options } = {}) {
    let looks = [];
    const lookedBack = (found) => {
      looks = found;
    };
    const outcomes = await run({ ...optionsFor(day), progress: { lookedBack, ...progress }, ...options });
    const pages = await pager.pages();
    const read = outcomes.map(({ reason, report }) => `${reason} ${report.date.slice(-2)} ${report.verdict}`);
    return { outcomes, read, pages, told: pages.map(brief).sort(), status: exitStatus(outcomes), look: looks[0] };
  }
  return {
    night,
    optionsFor,
    path,
    pager,
    told: async () => (await pager.pages()).map(brief).sort(),
    latest: (day, pipeline) => JSON.parse(readFileSync(path(day, 'report.json', pipeline))),
  };
}
