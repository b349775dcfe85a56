// A whole `tieout run` without keys against the bare COUNT and SUM that it cannot avoid, in alternating rounds.
import type { Report } from '../../lambda/model/report.ts';
import { DAY, ORDERS, type Shop, seedBooks, seedWarehouse, tieoutCommand, withShop } from '../seed/busy-day.ts';
import { connectMysql } from '../servers/mysql.ts';
import { median, runProcess, seconds, spread } from './measure.ts';

const ROUNDS = 9;
const TARGET = { factor: 1.25, extraSeconds: 0.5, megabytes: 200 };
const BARE_QUERY = `SELECT COUNT(*), SUM(amount) FROM orders WHERE at >= '${DAY}' AND at < '${DAY}' + INTERVAL 1 DAY`;

/** Returns the process's peak memory in megabytes. */
async function runTieout(command: string[]): Promise<number> {
  const { stdout, megabytes } = await runProcess(command);
  const { verdict, stages }: Report = JSON.parse(stdout);
  if (verdict !== 'pass' || stages.business?.rows !== ORDERS) throw new Error(`the run did not reconcile: ${stdout}`);
  return megabytes;
}

async function measure(shop: Shop): Promise<boolean> {
  await Promise.all([seedBooks(shop, 'orders', ORDERS), seedWarehouse(shop, 'orders', ORDERS)]);
  const command = tieoutCommand(shop, 'orders', 'orders', {});
  await runTieout(command);

  const mysql = await connectMysql(shop.mysql);
  const [bare, whole, megabytes]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    bare.push(await seconds(() => mysql.query(BARE_QUERY)));
    whole.push(await seconds(async () => megabytes.push(await runTieout(command))));
  }
  await mysql.end();
  const allowed = median(bare) * TARGET.factor + TARGET.extraSeconds;
  const peak = Math.max(...megabytes);
  console.log(`bare COUNT/SUM  ${spread(bare)}
tieout run      ${spread(whole)}, ${(median(whole) / median(bare)).toFixed(2)} times the bare query; allowed ${allowed.toFixed(2)} s
peak memory     ${peak.toFixed(0)} MB; allowed ${TARGET.megabytes} MB`);
  return median(whole) <= allowed && peak < TARGET.megabytes;
}

export default (): Promise<boolean> => withShop(measure);
