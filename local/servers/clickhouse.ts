import { copyFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from '@clickhouse/client';
import getPort from 'get-port';
import { LOOPBACK, launch, makeDataFolder, type Running } from './process.ts';

export interface ClickHouseAddress {
  url: string;
  tcpPort: number;
}

interface ClickHouseOptions {
  timezone?: string;
  partLog?: boolean;
  /** Cluster names, each with the TCP ports of its other replicas. */
  clusters?: Record<string, number[]>;
  /** Cluster names, each with the TCP ports of its other shards, which have one replica each. */
  shardedClusters?: Record<string, number[]>;
  /** For servers that must know each other's ports before they start. */
  tcpPort?: number;
  /** Clusters in full. Unless a cluster replicates by itself, a Distributed table writes to every replica. */
  layouts?: Record<string, { shards: number[][]; replicatesItself?: boolean }>;
  /** More elements of the server's XML configuration. */
  extraConfig?: string;
  /** Statements that run before the server listens. */
  extraStatements?: string[];
}

export const CLICKHOUSE_PASSWORD = 'clickhouse-p@ss/word';

// A server's default is 7,500, for which a run would wait when it finds a part that is not logged yet.
const LOG_FLUSH_MS = 2000;

const element = (name: string, content: string): string => `<${name}>${content}</${name}>`;

/** An administrator's client, for seeding. */
export function connectClickHouse({ url }: ClickHouseAddress): ClickHouseClient {
  return createClient({ url, request_timeout: 600_000, log: { level: ClickHouseLogLevel.OFF } });
}

export async function startClickHouse(options: ClickHouseOptions = {}): Promise<Running<ClickHouseAddress>> {
  const dataFolder = makeDataFolder('clickhouse');
  const httpPort = await getPort({ host: LOOPBACK });
  const tcpPort = options.tcpPort ?? (await getPort({ host: LOOPBACK }));
  const replica = (port: number): string => `<replica><host>${LOOPBACK}</host><port>${port}</port></replica>`;
  const shard = (ports: number[], replicatesItself = false): string =>
    element('shard', element('internal_replication', String(replicatesItself)) + ports.map(replica).join(''));
  const clusters = [
    ...Object.entries(options.clusters ?? {}).map(([name, others]) => element(name, shard([tcpPort, ...others]))),
    ...Object.entries(options.shardedClusters ?? {}).map(([name, others]) =>
      element(name, [tcpPort, ...others].map((port) => shard([port])).join('')),
    ),
    ...Object.entries(options.layouts ?? {}).map(([name, { shards, replicatesItself }]) =>
      element(name, shards.map((ports) => shard(ports, replicatesItself)).join('')),
    ),
  ];
  const logs = ['query_log', 'query_views_log', ...(options.partLog === false ? [] : ['part_log'])].map((log) =>
    element(log, element('table', log) + element('flush_interval_milliseconds', String(LOG_FLUSH_MS))),
  );
  copyFileSync(join(import.meta.dirname, 'clickhouse-users.xml'), join(dataFolder, 'users.xml'));
  writeFileSync(
    join(dataFolder, 'config.xml'),
    `<clickhouse>
      <listen_host>${LOOPBACK}</listen_host>
      <http_port>${httpPort}</http_port>
      <tcp_port>${tcpPort}</tcp_port>
      <users_config>${join(dataFolder, 'users.xml')}</users_config>
      <remote_servers>${clusters.join('')}</remote_servers>
      ${logs.join('')}
      ${options.extraConfig ?? ''}
    </clickhouse>`,
  );

  const address = { url: `http://${LOOPBACK}:${httpPort}`, tcpPort };
  const engine = [
    process.execPath,
    '--import',
    createRequire(import.meta.url).resolve('tsx'),
    join(import.meta.dirname, 'clickhouse-engine.ts'),
  ];
  const statements = [
    ...(options.extraStatements ?? []),
    'SYSTEM START LISTEN TCP',
    'SYSTEM START LISTEN HTTP',
    // It reads standard input, which keeps the engine alive.
    'SELECT count() FROM table FORMAT Null',
  ];
  return launch({
    name: 'ClickHouse',
    address,
    dataFolder,
    env: { TZ: options.timezone ?? 'UTC', READER_PASSWORD: CLICKHOUSE_PASSWORD },
    steps: [
      [
        ...engine,
        `--path=${join(dataFolder, 'data')}`,
        `--config-file=${join(dataFolder, 'config.xml')}`,
        // Otherwise it would crash without a word.
        '--logger.console',
        '--log-level=fatal',
        `--history_file=${join(dataFolder, 'history')}`,
        '--structure=x String',
        '--input-format=LineAsString',
        `--query=${statements.join('; ')}`,
      ],
    ],
    // After a statement that fails, the engine waits at its prompt.
    failureMark: 'Received exception',
    probe: async () => {
      const client = connectClickHouse(address);
      await client.command({ query: 'SYSTEM FLUSH LOGS' }).finally(() => client.close());
    },
  });
}
