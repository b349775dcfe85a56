import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import lockfile from 'proper-lockfile';
import { type Store, splitS3Uri } from './store.ts';

function folderStore(root: string): Store {
  const store: Store = {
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
    get: (key) =>
      readFile(join(root, key), 'utf8').catch((error: NodeJS.ErrnoException) => {
        if (error.code === 'ENOENT') return undefined;
        throw error;
      }),
    async update(key, change): Promise<void> {
      const path = join(root, key);
      await mkdir(dirname(path), { recursive: true });
      const retries = { retries: 60, minTimeout: 10, maxTimeout: 300, randomize: true };
      // A lock is taken over once it looks abandoned. By default, the run that held it would crash.
      let lost: Error | undefined;
      const onCompromised = (error: Error): void => {
        lost = error;
      };
      const release = await lockfile.lock(path, { realpath: false, retries, onCompromised });
      try {
        const text = await store.get(key);
        const changed = await change(text);
        if (lost) throw lost;
        if (changed !== text) await store.put(key, changed);
      } finally {
        if (!lost) await release();
      }
    },
    until: () => store,
  };
  return store;
}

/** A relative folder is taken from `configFolder`, so that reports do not follow the working directory. */
export async function openStore(reports: string, configFolder: string): Promise<Store> {
  const place = splitS3Uri(reports);
  return place ? (await import('./s3.ts')).s3Store(place) : folderStore(resolve(configFolder, reports));
}
