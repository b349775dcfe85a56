// What the four files and the index add to a run, bundled as the command is, on a folder store.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { grouped } from '../../lambda/model/figures.ts';
import { localFolder } from '../install/folder.ts';
import { median, runProcess, spread } from './measure.ts';

const ROUNDS = 5;
const COUNTS = [0, 280_000, 1_000_000];
// Half of a run's 512 MB is left for the comparison.
const MOST_MEGABYTES = 256;
// A million differences are 3.6 times as many as 280,000.
const MOST_GROWTH = 4.5;

export default async function benchmark(): Promise<boolean> {
  const folder = mkdtempSync(join(localFolder, 'bench-reports-'));
  try {
    buildSync({
      entryPoints: [join(import.meta.dirname, 'reports/publish-once.ts')],
      outdir: folder,
      outExtension: { '.js': '.mjs' },
      bundle: true,
      platform: 'node',
      format: 'esm',
      splitting: true,
      minifyWhitespace: true,
      banner: {
        js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
      },
    });
    const results: { time: number; peak: number }[] = [];
    for (const count of COUNTS) {
      const [times, peaks]: [number[], number[]] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        const { stdout, megabytes } = await runProcess([
          join(folder, 'publish-once.mjs'),
          join(folder, 'store'),
          `${count}`,
        ]);
        times.push(Number(stdout));
        peaks.push(megabytes);
        rmSync(join(folder, 'store'), { recursive: true });
      }
      results.push({ time: median(times), peak: Math.max(...peaks) });
      console.log(
        `Publishing ${grouped(count)} differences: ${spread(times)}, ${Math.max(...peaks).toFixed(0)} MB at the peak`,
      );
    }
    const [, some, million] = results;
    return !!some && !!million && million.peak < MOST_MEGABYTES && million.time / some.time < MOST_GROWTH;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
