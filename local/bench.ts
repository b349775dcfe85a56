// `npm run bench [TOPIC…]`: runs the benchmarks in bench/, and exits 1 when one misses its target or cannot run.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename, join } from 'node:path';
import { MissingPrerequisite } from './install/folder.ts';

const topics = readdirSync(join(import.meta.dirname, 'bench'))
  .filter((file) => file.endsWith('.ts') && file !== 'measure.ts')
  .map((file) => basename(file, '.ts'));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : topics;
const unknown = chosen.filter((topic) => !topics.includes(topic));
if (unknown.length > 0) {
  console.error(`No such benchmark: ${unknown.join(', ')}; accepted: ${topics.join(', ')}`);
  process.exit(2);
}

console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`);
for (const topic of chosen) {
  console.log(`\n== ${topic}`);
  const { default: benchmark }: { default(): Promise<boolean> } = await import(`./bench/${topic}.ts`);
  try {
    const met = await benchmark();
    console.log(`The targets are ${met ? 'met' : 'missed'}.`);
    if (!met) process.exitCode = 1;
  } catch (error) {
    if (!(error instanceof MissingPrerequisite)) throw error;
    console.error(`It cannot run: ${error.message}`);
    process.exitCode = 1;
  }
}
