// The memory of a run in which a million keys differ, in 30 currencies and three dimensions.
import type { Report } from '../../lambda/model/report.ts';
import { type ExtraColumn, seedBooks, seedWarehouse, tieoutCommand, withShop } from '../seed/busy-day.ts';
import { runProcess } from './measure.ts';

const KEYS = 1_000_000;
const CURRENCIES = 30;
const TARGET_MEGABYTES = 512;

function label(name: string, values: number): ExtraColumn {
  const value = `concat('${name}-', id % ${values})`;
  return [name, ['VARCHAR(32) NOT NULL', value], ['String', value]];
}

/** Each dimension's values: near the limit on slices, once split by currency, and far beyond it. */
const CASES = { few: [3301, 3299, 3271], many: [KEYS, 500_009, 100_003] };

export default (): Promise<boolean> =>
  withShop(async (shop) => {
    const met: boolean[] = [];
    for (const [table, counts] of Object.entries(CASES)) {
      const dimensions = counts.map((values, index) => label(`dimension_${index}`, values));
      const seeding = { columns: [label('currency', CURRENCIES), ...dimensions], changed: '1' };
      await Promise.all([seedBooks(shop, table, KEYS, seeding), seedWarehouse(shop, table, KEYS, seeding)]);
      const settings = { key: 'id', currency: 'currency', breakdownBy: dimensions.map(([name]) => name) };
      const { stdout, seconds, megabytes } = await runProcess(tieoutCommand(shop, table, table, settings));
      const { comparison, bridge }: Report = JSON.parse(stdout);
      if (comparison?.listedKeys !== KEYS || bridge.length !== CURRENCIES)
        throw new Error(`the run did not find the differences: ${stdout.slice(0, 5000)}`);
      console.log(
        `dimensions of ${counts.join(', ')} values: ${seconds.toFixed(1)} s, ${megabytes.toFixed(0)} MB; allowed ${TARGET_MEGABYTES} MB`,
      );
      met.push(megabytes < TARGET_MEGABYTES);
    }
    return met.every(Boolean);
  });
