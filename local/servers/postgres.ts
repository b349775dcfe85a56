import { chownSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import pg from 'pg';
import { installPostgres } from '../install/conda.ts';
import { repositoryRoot } from '../install/folder.ts';
import { LOOPBACK, launch, makeDataFolder, postgresUser, type Running } from './process.ts';

export interface PostgresAddress {
  url: string;
}

export const POSTGRES_PASSWORD = 'postgres-p@ss/word%41';

export async function connectPostgres(address: PostgresAddress): Promise<pg.Client> {
  const port = Number(new URL(address.url).port);
  const client = new pg.Client({ host: LOOPBACK, port, user: 'postgres', password: POSTGRES_PASSWORD, ssl: false });
  await client.connect();
  return client;
}

/** Its `url` names a user that can only read. */
export async function startPostgres(timezone = 'UTC'): Promise<Running<PostgresAddress>> {
  const programs = await installPostgres();
  const dataFolder = makeDataFolder('postgres');
  const [data, passwordFile] = [join(dataFolder, 'data'), join(dataFolder, 'password')];
  writeFileSync(passwordFile, POSTGRES_PASSWORD);
  if (postgresUser.uid && postgresUser.gid) {
    for (const path of [dataFolder, passwordFile]) chownSync(path, postgresUser.uid, postgresUser.gid);
  }
  const port = await getPort({ host: LOOPBACK });
  const address = { url: `postgres://recon@${LOOPBACK}:${port}/postgres` };
  const settings = [`listen_addresses=${LOOPBACK}`, 'unix_socket_directories=', 'fsync=off', `timezone=${timezone}`];
  const login = ['--username=postgres', '--auth=scram-sha-256', `--pwfile=${passwordFile}`];

  return launch({
    name: 'PostgreSQL',
    address,
    dataFolder,
    user: postgresUser,
    stopSignal: 'QUIT',
    steps: [
      [join(programs, 'initdb'), '-D', data, '--no-sync', '--encoding=UTF8', '--no-locale', ...login],
      [join(programs, 'postgres'), '-D', data, '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])],
    ],
    probe: async () => {
      const admin = await connectPostgres(address);
      await admin.query(`CREATE USER recon PASSWORD '${POSTGRES_PASSWORD}' IN ROLE pg_read_all_data`);
      await admin.end();
    },
  });
}

/** PostgreSQL from npm alone. It ignores passwords and shares one session, so it serves only the demo. */
export async function startPglite(): Promise<Running<PostgresAddress>> {
  const port = await getPort({ host: LOOPBACK });
  const address = { url: `postgres://postgres@${LOOPBACK}:${port}/postgres` };
  const server = join(repositoryRoot, 'node_modules/.bin/pglite-server');
  return launch({
    name: 'PGlite',
    address,
    dataFolder: makeDataFolder('pglite'),
    steps: [[process.execPath, server, `--host=${LOOPBACK}`, `--port=${port}`, '--max-connections=8']],
    probe: async () => (await connectPostgres(address)).end(),
  });
}
