import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Store } from './store.ts';

export function folderStore(root: string): Store {
  return {
    root,
    async put(key, body): Promise<void> {
      const path = join(root, key);
      const draft = join(dirname(path), `.${randomUUID()}.tmp`);
      await mkdir(dirname(path), { recursive: true });
      try {
        await writeFile(draft, body);
        await rename(draft, path);
      } finally {
        await rm(draft, { force: true });
      }
    },
  };
}
