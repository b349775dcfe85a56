// A pipeline with a month of days, whose warehouse can be broken and mended between one night and the next.
import { dirname, join } from 'node:path';
import { addDays } from '../../lambda/model/window.ts';
import { insertRows } from '../../local/seed/clickhouse.ts';
import { makeOrders } from '../../local/seed/orders.ts';
import { books, clickhouse, execute, warehouse } from './world.ts';

export const august = (day) => `2026-08-${String(day).padStart(2, '0')}`;
/** 02:00 UTC on the morning after a day of August. */
export const nightAfter = (day) => Date.parse(`${addDays(august(day), 1)}T02:00:00Z`);
export const reportsBeside = (config, ...path) => join(dirname(config), 'reports', ...path);

const orders = makeOrders(310, { from: Date.parse('2026-08-01'), to: Date.parse('2026-09-01') }, '50.00');
const ordersOf = (day) => orders.filter(({ at }) => at.startsWith(august(day)));
let business: Promise<object>;

/** Ten orders a day; each of `badDays` has lost one. */
export async function monthOfOrders(badDays = []) {
  business ??= books(orders, 'postgres');
  const lost = badDays.map((day) => ordersOf(day)[0]);
  const aggregate = await warehouse([orders.filter((order) => !lost.includes(order))]);
  const { table } = aggregate;
  return {
    pipeline: { business: await business, aggregate },
    mend: (day) => insertRows(clickhouse, table, ordersOf(day).slice(0, 1)),
    /** Writes the day's orders a second time. */
    replay: (day) => insertRows(clickhouse, table, ordersOf(day)),
    hide: () => execute('clickhouse', `RENAME TABLE ${table} TO ${table}_away`),
    restore: () => execute('clickhouse', `RENAME TABLE ${table}_away TO ${table}`),
  };
}
