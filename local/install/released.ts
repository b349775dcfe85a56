import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { installOnce, MissingPrerequisite, repositoryRoot, runInstaller } from './folder.ts';

/** The release that `npm run bench -- released` measures this build against. */
export const RELEASED_COMMIT = 'd875c071b247d36c74705711e8ee78bb3713eca6';

/** Builds the release from git's history, with its own lock file, and returns the path of its command. */
export async function installReleased(): Promise<string> {
  const folder = await installOnce('released', RELEASED_COMMIT, async (folder) => {
    const git = ['-C', repositoryRoot];
    if (spawnSync('git', [...git, 'cat-file', '-e', `${RELEASED_COMMIT}^{commit}`]).status !== 0) {
      throw new MissingPrerequisite(
        `git's history lacks the released commit, ${RELEASED_COMMIT}; use a full clone, or run git fetch --unshallow`,
      );
    }
    mkdirSync(folder);
    const archive = join(folder, 'source.tar');
    await runInstaller('git', [...git, 'archive', `--output=${archive}`, RELEASED_COMMIT]);
    await runInstaller('tar', ['-xf', archive, '-C', folder]);
    // npm takes a prefix behind a symbolic link for a package that the lock file lacks.
    const npm = ['--prefix', realpathSync(folder)];
    await runInstaller('npm', [...npm, 'ci', '--include=dev', '--ignore-scripts']);
    await runInstaller('npm', [...npm, 'run', 'build']);
    // The bundle needs none of the rest, which is most of a gigabyte.
    const spare = readdirSync(folder).filter((name) => name !== 'dist' && name !== 'package.json');
    for (const name of spare) rmSync(join(folder, name), { recursive: true });
  });
  return join(folder, 'dist/cli.js');
}
