import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, realpathSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { postgresUser } from '../servers/process.ts';
import { installOnce, localFolder, MissingPrerequisite, runInstaller } from './folder.ts';

export const MICROMAMBA_HELP: string =
  'https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html';

export function hasMicromamba(): boolean {
  return spawnSync('micromamba', ['--version']).status === 0;
}

// Environments share one package cache.
const inTurn = pLimit(1);

async function createEnvironment(prefix: string, packages: string[]): Promise<void> {
  if (!hasMicromamba()) throw new MissingPrerequisite(`micromamba is not on the PATH; install it: ${MICROMAMBA_HELP}`);
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await inTurn(runInstaller, 'micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...packages]);
}

/** Returns the folder that holds the packages' programs. */
export async function installFromConda(name: string, packages: string[]): Promise<string> {
  return join(await installOnce(name, packages.join(' '), (folder) => createEnvironment(folder, packages)), 'bin');
}

export const installMysql = (): Promise<string> => installFromConda('mysql', ['mysql-server=8']);
export const installMoto = (): Promise<string> => installFromConda('moto', ['moto=5']);
export const installNode24 = (): Promise<string> => installFromConda('node24', ['nodejs=24']);

/** moto, with what its Step Functions interpreter needs. */
export const installStepFunctions = (): Promise<string> =>
  installFromConda('step-functions', ['moto=5', 'antlr-python-runtime', 'jsonpath-ng']);

/** From PyPI, since conda-forge's is older than some of the stack's settings. Pinned, since every release adds rules. */
export async function installCfnLint(): Promise<string> {
  const release = 'cfn-lint==1.64.0';
  const folder = await installOnce('cfn-lint', release, async (target) => {
    await createEnvironment(target, ['python=3.13', 'pip']);
    await runInstaller(join(target, 'bin/python'), ['-m', 'pip', 'install', '--quiet', release]);
  });
  return join(folder, 'bin');
}

export async function installPostgres(): Promise<string> {
  const packages = ['postgresql=18'];
  const folder = await installOnce('postgres', packages.join(' '), async (target) => {
    if (spawnSync('test', ['-x', localFolder], postgresUser).status === 0) return createEnvironment(target, packages);
    // The checkout is closed to the user that PostgreSQL runs as, so the programs go where it can reach them.
    const reachable = mkdtempSync(join(tmpdir(), 'tieout-postgres-programs-'));
    chmodSync(reachable, 0o755);
    await createEnvironment(join(reachable, 'env'), packages);
    symlinkSync(join(reachable, 'env'), target);
  });
  return join(realpathSync(folder), 'bin');
}
