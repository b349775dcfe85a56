import { join } from 'node:path';
import asc from 'assemblyscript/asc';
import { repositoryRoot } from '../install/folder.ts';

export const KERNEL_FILE: string = join(repositoryRoot, 'lambda/compare/kernel-binary.ts');

// 16 MB: pages that are never written take no memory, and growing slows every typed array in the process.
const OPTIONS = '-O3 --runtime stub --noAssert --initialMemory 256 --outFile kernel.wasm'.split(' ');

/** The text of KERNEL_FILE. */
export async function compileKernel(): Promise<string> {
  let binary = '';
  const { error, stderr } = await asc.main(
    ['lambda/compare/kernel/index.ts', '--baseDir', repositoryRoot, ...OPTIONS],
    {
      writeFile(_, contents): void {
        binary = Buffer.from(contents).toString('base64');
      },
    },
  );
  if (error) throw new Error(stderr.toString(), { cause: error });
  return `// Compiled from kernel/ by local/kernel.ts.\nexport const KERNEL_BASE64: string =\n  '${binary}';\n`;
}
