// A whole `tieout run` on the same orders in 64 tables and in one, with keys and without, in alternating rounds.
import type { Report } from '../../lambda/model/report.ts';
import { ORDERS, type Shop, seedBooks, seedWarehouse, tieoutCommand, withShop } from '../seed/busy-day.ts';
import { median, runProcess, spread } from './measure.ts';
import { ROUNDS } from './peers/race.ts';

const SHARDS = 64;
const TARGET = 1.25;

async function timeRun(command: string[]): Promise<number> {
  const { stdout, seconds } = await runProcess(command);
  const { verdict, stages }: Report = JSON.parse(stdout);
  if (verdict !== 'pass' || stages.business?.rows !== ORDERS) throw new Error(`the run did not reconcile: ${stdout}`);
  return seconds;
}

async function race(shop: Shop, name: string, settings: object): Promise<boolean> {
  const [one, many]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    one.push(await timeRun(tieoutCommand(shop, 'orders', 'orders', settings)));
    many.push(await timeRun(tieoutCommand(shop, 't_order_%', 'orders', settings)));
  }
  const factor = median(many) / median(one);
  console.log(`${name}
  one table  ${spread(one)}
  ${SHARDS} tables  ${spread(many)}, ${factor.toFixed(2)} times as long; allowed ${TARGET}`);
  return factor <= TARGET;
}

export default (): Promise<boolean> =>
  withShop(async (shop) => {
    await Promise.all([seedBooks(shop, 'orders', ORDERS), seedWarehouse(shop, 'orders', ORDERS)]);
    const orders = ORDERS / SHARDS;
    for (let shard = 0; shard < SHARDS; shard++)
      await seedBooks(shop, `t_order_${shard}`, ORDERS, { part: { first: shard * orders, orders } });
    return [await race(shop, 'with keys', { key: 'id' }), await race(shop, 'totals only', {})].every(Boolean);
  });
