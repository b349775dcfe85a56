// `npm test` and `npm run test:slow`: installs the servers, then hands over to vitest with the arguments that it was given.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import {
  installCfnLint,
  installMoto,
  installMysql,
  installNode24,
  installPostgres,
  installStepFunctions,
} from './install/conda.ts';
import { MissingPrerequisite, repositoryRoot } from './install/folder.ts';
import { installKafka } from './install/kafka.ts';

const INSTALLS: (() => Promise<unknown>)[] = [
  installCfnLint,
  installMysql,
  installPostgres,
  installMoto,
  installNode24,
  installKafka,
];

const isSlow = process.argv[2] === '--slow';

async function projectsThatCanRun(): Promise<string[]> {
  try {
    const installs = [...INSTALLS, ...(isSlow ? [installStepFunctions] : [])].map((install) => install());
    // None is left running when another fails.
    await Promise.allSettled(installs);
    await Promise.all(installs);
    return isSlow ? ['--project=slow'] : ['--project=unit', '--project=servers'];
  } catch (error) {
    if (!(error instanceof MissingPrerequisite)) throw error;
    if (process.env.CI || isSlow) {
      console.error(`The tests cannot run: ${error.message}`);
      process.exit(1);
    }
    console.error(`Only the unit tests run, not those on real servers: ${error.message}`);
    return ['--project=unit'];
  }
}

const vitest = join(repositoryRoot, 'node_modules/.bin/vitest');
const args = [vitest, 'run', ...(await projectsThatCanRun()), ...process.argv.slice(isSlow ? 3 : 2)];
process.exit(spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1);
