import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const LOOPBACK = '127.0.0.1';

/** PostgreSQL refuses root, so root runs it as `nobody`. */
export const postgresUser: { uid?: number; gid?: number } = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

export interface Running<Address> {
  address: Address;
  stop(): Promise<void>;
}

interface Launch<Address> {
  name: string;
  address: Address;
  /** Removed when the server ends. */
  dataFolder: string;
  /** Each step runs to its end before the next; the last is the server. */
  steps: string[][];
  env?: NodeJS.ProcessEnv;
  user?: typeof postgresUser;
  stopSignal?: 'KILL' | 'QUIT';
  /** Rejects until the server answers. */
  probe(): Promise<unknown>;
}

const START_LIMIT_MS = 120_000;

// The pipe on standard input closes however the parent ends, SIGKILL included; the watcher then ends the server.
const SUPERVISE = `
exec 3<&0
"$@" <&3 & server=$!
(read -r _ <&3; kill -s "$STOP_SIGNAL" $server) & watcher=$!
wait $server 2>/dev/null; kill $watcher 2>/dev/null; rm -rf "$DATA_FOLDER"`;

const shellCommand = (words: string[]): string => words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');

export function makeDataFolder(name: string): string {
  return mkdtempSync(join(tmpdir(), `tieout-${name}-`));
}

export async function launch<Address>(server: Launch<Address>): Promise<Running<Address>> {
  const setUp = server.steps.slice(0, -1).map((step) => `${shellCommand(step)} || { rm -rf "$DATA_FOLDER"; exit 1; }`);
  const script = ["trap '' PIPE", ...setUp, SUPERVISE].join('\n');
  const child = spawn('/bin/sh', ['-c', script, server.name, ...(server.steps.at(-1) ?? [])], {
    ...server.user,
    cwd: server.dataFolder,
    // In a group of its own, the supervisor outlives a Ctrl-C for long enough to clean up.
    detached: true,
    env: { ...process.env, ...server.env, DATA_FOLDER: server.dataFolder, STOP_SIGNAL: server.stopSignal ?? 'KILL' },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk: Buffer) => {
      output = (output + chunk).slice(-4000);
    });
  }
  const exited = once(child, 'exit');
  const stop = async (): Promise<void> => {
    child.stdin.destroy();
    await exited;
  };

  const giveUpAt = Date.now() + START_LIMIT_MS;
  for (;;) {
    try {
      await server.probe();
      return { address: server.address, stop };
    } catch (cause) {
      if (child.exitCode !== null || Date.now() > giveUpAt) {
        await stop();
        throw new Error(`${server.name} did not start:\n${output}`, { cause });
      }
      await sleep(150);
    }
  }
}
