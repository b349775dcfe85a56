// This build's command against the released one's, on the same servers and data, in alternating rounds.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../../lambda/model/report.ts';
import { installReleased, RELEASED_COMMIT } from '../install/released.ts';
import { DAY, ORDERS, seedBooks, seedWarehouse, tieoutCommand, withShop } from '../seed/busy-day.ts';
import { median, runProcess, spread } from './measure.ts';
import { withEstate } from './scale/estate.ts';

interface Case {
  name: string;
  /** The path of this build's command, and then the arguments. */
  command: string[];
  /** A run that skipped the work must not win. */
  isRight(report: Report): boolean;
}

// Over ten rounds, a build can differ from itself by more than NOISE.
const ROUNDS = 30;
// "No slower" means that the median of the rounds' ratios is at most 1 plus this.
const NOISE = 0.05;
const MESSAGES = 500_000;

async function timeRun({ name, command, isRight }: Case, cli: string, folder: string): Promise<number> {
  // An empty store, so that no run reuses a count or reads the other build's report.
  const env = { TIEOUT_REPORTS: mkdtempSync(join(folder, 'reports-')) };
  const { stdout, seconds } = await runProcess([cli, ...command.slice(1)], env);
  if (!isRight(JSON.parse(stdout))) throw new Error(`${name}: ${cli} gave a wrong report: ${stdout}`);
  return seconds;
}

async function race(scenario: Case, releasedCli: string, folder: string): Promise<boolean> {
  const ours = { cli: scenario.command[0] as string, times: [] as number[] };
  const released = { cli: releasedCli, times: [] as number[] };
  // Neither pays for cold caches, and each goes first in half of the rounds.
  for (const { cli } of [ours, released]) await timeRun(scenario, cli, folder);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { cli, times } of round % 2 ? [ours, released] : [released, ours]) {
      times.push(await timeRun(scenario, cli, folder));
    }
  }
  // A machine's speed drifts over minutes, so each run is held against its neighbour.
  const ratio = median(ours.times.map((time, round) => time / (released.times[round] as number)));
  console.log(`${scenario.name}: ${ratio.toFixed(3)} times as long; allowed 1, and ${NOISE} for noise
  this build  ${spread(ours.times)}
  released    ${spread(released.times)}`);
  return ratio <= 1 + NOISE;
}

const hasListed = ({ comparison }: Report, keys: number): boolean =>
  comparison?.listedKeys === keys && !comparison.unfinished;

function raceOnTables(releasedCli: string): Promise<boolean> {
  return withShop(async (shop) => {
    await Promise.all([
      seedBooks(shop, 'orders', ORDERS),
      seedWarehouse(shop, 'equal', ORDERS),
      seedWarehouse(shop, 'changed', ORDERS, { changed: 'id * 37 % 1000 < 78' }),
    ]);
    const cases: Case[] = [
      {
        name: `${ORDERS} orders, totals only`,
        command: tieoutCommand(shop, 'orders', 'equal', {}),
        isRight: ({ verdict, stages }) => verdict === 'pass' && stages.business?.rows === ORDERS,
      },
      {
        name: `${ORDERS} keys, no difference`,
        command: tieoutCommand(shop, 'orders', 'equal', { key: 'id' }),
        isRight: (report) => report.verdict === 'pass' && hasListed(report, 0),
      },
      {
        name: `${ORDERS} keys, 7.8% of amounts changed`,
        command: tieoutCommand(shop, 'orders', 'changed', { key: 'id' }),
        isRight: (report) => hasListed(report, (ORDERS / 1000) * 78),
      },
    ];
    const met: boolean[] = [];
    for (const scenario of cases) met.push(await race(scenario, releasedCli, shop.folder));
    return met.every(Boolean);
  });
}

function raceOnEveryStage(releasedCli: string): Promise<boolean> {
  return withEstate(async ({ addPipeline, commandFor, folder }) => {
    await addPipeline('orders', [DAY], MESSAGES);
    const scenario: Case = {
      name: `${MESSAGES} orders through every stage, with a scan of Kafka`,
      command: [...commandFor(['orders'], DAY, { countFrom: 'scan', key: 'value.id' }), '--no-page'],
      isRight: ({ verdict, stages: { kafka, partLog } }) =>
        verdict === 'pass' && kafka?.method === 'scan' && kafka.rows === MESSAGES && partLog?.rows === MESSAGES,
    };
    return race(scenario, releasedCli, folder);
  });
}

export default async function benchmark(): Promise<boolean> {
  const releasedCli = await installReleased();
  console.log(`Against ${RELEASED_COMMIT.slice(0, 7)}; medians of ${ROUNDS} runs each`);
  return [await raceOnTables(releasedCli), await raceOnEveryStage(releasedCli)].every(Boolean);
}
