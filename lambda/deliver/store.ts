import { resolve } from 'node:path';
import type { Report } from '../core/report.ts';
import { folderStore } from './folder-store.ts';

export interface Store {
  /** A folder or an s3:// URI, to which a key is appended. */
  root: string;
  /** A reader sees the whole file or none of it. */
  put(key: string, body: string): Promise<void>;
}

/** A relative folder is taken from `configFolder`, so that reports do not follow the working directory. */
export async function openStore(reports: string, configFolder: string): Promise<Store> {
  if (/^s3:\/\//i.test(reports)) return (await import('./s3-store.ts')).s3Store(reports);
  return folderStore(resolve(configFolder, reports));
}

function folderOf({ pipeline, date, window }: Report): string {
  const compact = (instant: string): string => instant.replace(/[-:]/g, '');
  return `${pipeline}/${date ?? `windows/${compact(window.from)}_${compact(window.to)}`}`;
}

/** The run's own copy goes first, so that the latest files never show a run that was not kept. Returns the HTML's place. */
export async function saveReport(store: Store, report: Report, files: Record<string, string>): Promise<string> {
  const folder = folderOf(report);
  for (const prefix of [`${folder}/runs/${report.runId}`, folder]) {
    for (const [name, body] of Object.entries(files)) await store.put(`${prefix}/${name}`, body);
  }
  return `${store.root}/${folder}/report.html`;
}
