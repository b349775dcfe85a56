// A whole `tieout run` with keys on 36 million orders against the same on 3.6 million. In both, 7.8% of the amounts
// are changed, so the larger run also fills the list of differences.
import type { Report } from '../../lambda/model/report.ts';
import { ORDERS, type Shop, seedBooks, seedWarehouse, tieoutCommand, withShop } from '../seed/busy-day.ts';
import { median, runProcess, spread } from './measure.ts';

const SIZES = { small: ORDERS, large: 10 * ORDERS };
const TARGET = { factor: 12, megabytes: 512, seconds: 900, diskMegabytes: 10_240 };

// Temporary files have no name, so only the process itself can see their size.
const PRINT_PEAK_DISK = `data:text/javascript,import { fstatSync } from 'node:fs';
  let peak = 0;
  setInterval(() => {
    let bytes = 0;
    for (let file = 3; file < 64; file++) try { const { nlink, size } = fstatSync(file); if (nlink === 0) bytes += size; } catch {}
    peak = Math.max(peak, bytes);
  }, 200).unref();
  process.on('exit', () => console.log(peak));`;

interface Measured {
  seconds: number;
  megabytes: number;
  diskMegabytes: number;
}

async function runOn(shop: Shop, table: keyof typeof SIZES): Promise<Measured> {
  const command = tieoutCommand(shop, table, table, { key: 'id' });
  const { stdout, seconds, megabytes } = await runProcess(['--import', PRINT_PEAK_DISK, ...command]);
  const [json = '', diskBytes] = stdout.trim().split('\n');
  const { comparison, bridge }: Report = JSON.parse(json);
  if (comparison?.differingKeys !== (SIZES[table] / 1000) * 78 || Number(bridge[0]?.unexplained.amount) !== 0)
    throw new Error(`the run did not find the differences: ${json}`);
  return { seconds, megabytes, diskMegabytes: Number(diskBytes) / 1e6 };
}

async function measure(shop: Shop): Promise<boolean> {
  await Promise.all(
    Object.entries(SIZES).flatMap(([table, orders]) => [
      seedBooks(shop, table, orders),
      seedWarehouse(shop, table, orders, { changed: 'id * 37 % 1000 < 78' }),
    ]),
  );
  const before = [await runOn(shop, 'small'), await runOn(shop, 'small')];
  const large = await runOn(shop, 'large');
  const small = [...before, await runOn(shop, 'small')].map(({ seconds }) => seconds);

  const figures = { ...large, factor: large.seconds / median(small) };
  console.log(`3.6 million orders  ${spread(small)}
36 million orders   ${large.seconds.toFixed(2)} s, ${figures.factor.toFixed(2)} times as long; allowed ${TARGET.factor} times, and ${TARGET.seconds} s
peak memory         ${large.megabytes.toFixed(0)} MB; allowed ${TARGET.megabytes} MB
temporary disk      ${large.diskMegabytes.toFixed(0)} MB; allowed ${TARGET.diskMegabytes} MB`);
  return (Object.keys(TARGET) as (keyof typeof TARGET)[]).every((figure) => figures[figure] <= TARGET[figure]);
}

export default (): Promise<boolean> => withShop(measure);
