import { resolve } from 'node:path';
import { folderStore } from './folder.ts';
import { type Store, splitS3Uri } from './store.ts';

/** A relative folder is taken from `configFolder`, so that reports do not follow the working directory. */
export async function openStore(reports: string, configFolder: string): Promise<Store> {
  const place = splitS3Uri(reports);
  return place ? (await import('./s3.ts')).s3Store(place) : folderStore(resolve(configFolder, reports));
}
