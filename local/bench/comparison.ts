// A whole `tieout run` with keys against a FULL JOIN written by hand, and against reladiff with two threads.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { installReladiff } from '../install/reladiff.ts';
import { type Faults, ORDERS, type Shop, seedBooks, seedWarehouse, tieoutCommand, withShop } from '../seed/busy-day.ts';
import { MYSQL_PASSWORD } from '../servers/mysql.ts';
import { median, seconds, spread } from './measure.ts';
import { fullJoin } from './peers/full-join.ts';
import { expectFound, raceJoin } from './peers/race.ts';

interface Case {
  name: string;
  table: string;
  faults: Faults;
  differingKeys: number;
  /** How many times as fast as reladiff. */
  target: number;
  /** Fewer where reladiff is slow and the margin wide. */
  peerRounds: number;
}

// With many differences, reladiff can run for over a quarter of an hour. Its time is then a floor.
const PEER_LIMIT_SECONDS = 60;
const CASES: Case[] = [
  { name: 'no difference', table: 'equal', faults: {}, differingKeys: 0, target: 1.2, peerRounds: 5 },
  {
    name: '100 scattered rows missing',
    table: 'lacking',
    faults: { missing: `id % ${ORDERS / 100} = 17` },
    differingKeys: 100,
    target: 3,
    peerRounds: 3,
  },
  {
    name: '7.8% of amounts changed',
    table: 'changed',
    faults: { changed: 'id * 37 % 1000 < 78' },
    differingKeys: (ORDERS / 1000) * 78,
    target: 5,
    peerRounds: 1,
  },
];

/** It compares ids and amounts only: it is spared the window, FINAL, the totals, the repeats and the reports. */
async function timeReladiff(program: string, shop: Shop, scenario: Case): Promise<number> {
  const books = new URL(shop.mysql.url);
  books.password = encodeURIComponent(MYSQL_PASSWORD);
  const warehouse = `clickhouse://default:@${books.hostname}:${shop.clickhouse.tcpPort}/default`;
  const args = [books.href, 'orders', warehouse, scenario.table, '-k', 'id', '-c', 'amount', '--threads', '2'];
  const options = { maxBuffer: 2 ** 28, timeout: PEER_LIMIT_SECONDS * 1000 };
  const time = await seconds(() =>
    promisify(execFile)(program, args, options).then(
      ({ stdout }) => expectFound('reladiff', stdout.match(/^- /gm)?.length ?? 0, scenario.differingKeys),
      (error) => error.killed || Promise.reject(error),
    ),
  );
  return Math.min(time, PEER_LIMIT_SECONDS);
}

async function race(reladiff: string, shop: Shop, scenario: Case): Promise<boolean> {
  const { name, table, differingKeys, target, peerRounds } = scenario;
  const command = tieoutCommand(shop, 'orders', table, { key: 'id' });
  const ours = await raceJoin(name, command, () => fullJoin(shop, 'orders', table), differingKeys);
  const theirs: number[] = [];
  for (let round = 0; round < peerRounds; round++) theirs.push(await timeReladiff(reladiff, shop, scenario));
  const factor = median(theirs) / ours.seconds;
  const floor = median(theirs) === PEER_LIMIT_SECONDS ? ', stopped' : '';
  console.log(
    `  reladiff  ${spread(theirs)}${floor}: tieout is ${factor.toFixed(2)} times as fast; the target is ${target}`,
  );
  return ours.factor >= 1 && factor >= target;
}

export default async function comparison(): Promise<boolean> {
  const reladiff = await installReladiff();
  return withShop(async (shop) => {
    const warehouses = CASES.map(({ table, faults }) => seedWarehouse(shop, table, ORDERS, faults));
    await Promise.all([seedBooks(shop, 'orders', ORDERS), ...warehouses]);
    const met: boolean[] = [];
    for (const scenario of CASES) met.push(await race(reladiff, shop, scenario));
    return met.every(Boolean);
  });
}
