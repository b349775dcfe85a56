// A whole nightly run that looks back at seven busy days, in which nothing has moved, against those days' bare sums.
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Report } from '../../lambda/model/report.ts';
import { addDays } from '../../lambda/model/window.ts';
import { nightlyCommand, ORDERS, type Shop, seedBooks, seedWarehouse, withShop } from '../seed/busy-day.ts';
import { connectMysql } from '../servers/mysql.ts';
import { median, runProcess, seconds, spread } from './measure.ts';

const ROUNDS = 5;
const TARGET = 1.25;
/** So few that the run is all look-back. */
const LAST_NIGHTS_ORDERS = 100;

async function measure(shop: Shop): Promise<boolean> {
  const lastNight = addDays(new Date().toISOString().slice(0, 10), -1);
  const days = Array.from({ length: 7 }, (_, index) => addDays(lastNight, index - 7));
  const mysql = await connectMysql(shop.mysql);
  const partitions = [...days, lastNight].map(
    (day, index) => `PARTITION p${index} VALUES LESS THAN ('${addDays(day, 1)}')`,
  );
  await mysql.query(`CREATE TABLE orders (id BIGINT, at DATETIME, amount DECIMAL(12, 2) NOT NULL, PRIMARY KEY (id, at))
    PARTITION BY RANGE COLUMNS (at) (${partitions.join(', ')})`);
  for (const [index, day] of [...days, lastNight].entries()) {
    const [orders, seeding] = [day === lastNight ? LAST_NIGHTS_ORDERS : ORDERS, { day, firstId: index * ORDERS }];
    await Promise.all([seedBooks(shop, 'orders', orders, seeding), seedWarehouse(shop, 'orders', orders, seeding)]);
  }
  const command = nightlyCommand(shop, 'orders', 'orders', { key: 'id' });
  await runProcess([...command, '--date', `${days[0]}..${days.at(-1)}`]);
  const folder = dirname(command[command.indexOf('--config') + 1] as string);
  const runsKept = (): number => days.flatMap((day) => readdirSync(`${folder}/reports/orders/${day}/runs`)).length;

  const bareSum = (day: string): Promise<unknown> =>
    mysql.query(`SELECT COUNT(*), SUM(amount) FROM orders WHERE at >= '${day}' AND at < '${addDays(day, 1)}'`);
  const [bare, whole]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    bare.push(
      await seconds(async () => {
        for (const day of days) await bareSum(day);
      }),
    );
    const run = await runProcess(command);
    if ((JSON.parse(run.stdout) as Report).verdict !== 'pass' || runsKept() !== days.length)
      throw new Error(`the run did more than look back: ${run.stdout}`);
    whole.push(run.seconds);
  }

  // The timed runs would have seen a move.
  await mysql.query('UPDATE orders SET amount = amount + 1 WHERE id = 0');
  await mysql.end();
  await runProcess(command);
  if (runsKept() !== days.length + 1) throw new Error('the look-back missed a day that had moved');
  const factor = median(whole) / median(bare);
  console.log(`seven bare sums  ${spread(bare)}
tieout run       ${spread(whole)}, ${factor.toFixed(2)} times as long; allowed ${TARGET}`);
  return factor <= TARGET;
}

export default (): Promise<boolean> => withShop(measure);
