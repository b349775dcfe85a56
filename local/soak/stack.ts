// The servers that the year is played on.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClickHouseClient } from '@clickhouse/client';
import type { Connection, RowDataPacket } from 'mysql2/promise';
import { connectClickHouse } from '../servers/clickhouse.ts';
import { BINLOG_FLAGS, type ConnectAddress, startConnect } from '../servers/debezium.ts';
import { type KafkaCluster, startKafkaCluster } from '../servers/kafka-cluster.ts';
import { startMoto } from '../servers/moto.ts';
import { connectMysql, type MysqlAddress, startMysql, startMysqlReplica } from '../servers/mysql.ts';
import { type Replicated, startReplicated } from '../servers/replicated.ts';
import type { Shown } from './truth.ts';

export interface Stack {
  mysql: { address: MysqlAddress; admin: Connection };
  /** The job reads this one. */
  mysqlReplica: { address: MysqlAddress; admin: Connection };
  kafka: KafkaCluster;
  connect: ConnectAddress;
  clickhouse: Replicated;
  /** The Kafka engine runs on the first replica, and the job connects to the second. */
  replicas: [ClickHouseClient, ClickHouseClient];
  awsEndpoint: string;
  onReplicas(...queries: string[]): Promise<void>;
}

// The local authority's is not valid yet on the moved clock.
const OWN_CERTIFICATE = ['--ssl-ca=ca.pem', '--ssl-cert=server-cert.pem', '--ssl-key=server-key.pem'];
// A jump of the clock times out the followers' fetches, and by default each write then waits a second for them.
const QUICK_FOLLOWERS = ['replica.fetch.backoff.ms=20'];
const PATIENCE_MS = 180_000;

/** Polls by the monotonic clock, which does not jump. */
export async function until(what: string, isDone: () => Promise<boolean> | boolean): Promise<void> {
  const giveUpAt = performance.now() + PATIENCE_MS;
  let cause: unknown;
  for (let wait = 15; performance.now() < giveUpAt; wait = Math.min(wait * 1.1, 250)) {
    try {
      if (await isDone()) return;
    } catch (error) {
      cause = error;
    }
    await sleep(wait);
  }
  throw new Error(`The script gave up waiting until ${what}`, { cause });
}

/** They end with this process. */
export async function startStack(): Promise<Stack> {
  const [primary, kafka, clickhouse, moto] = await Promise.all([
    startMysql([...BINLOG_FLAGS, ...OWN_CERTIFICATE]),
    startKafkaCluster(QUICK_FOLLOWERS),
    startReplicated({ version: '25.8', timezone: 'America/Los_Angeles' }),
    startMoto(),
  ]);
  const [replica, connect] = await Promise.all([
    startMysqlReplica(primary.address, OWN_CERTIFICATE),
    startConnect(kafka.addresses),
  ]);
  const [first, second] = clickhouse.replicas;
  const replicas: Stack['replicas'] = [connectClickHouse(first.address), connectClickHouse(second.address)];
  return {
    mysql: { address: primary.address, admin: await connectMysql(primary.address) },
    mysqlReplica: { address: replica.address, admin: await connectMysql(replica.address) },
    kafka,
    connect: connect.address,
    clickhouse,
    replicas,
    awsEndpoint: moto.address.endpoint,
    async onReplicas(...queries: string[]): Promise<void> {
      for (const query of queries) await Promise.all(replicas.map((client) => client.command({ query })));
    },
  };
}

/** It returns at once if the replica is stopped. */
export async function letBooksReplicate({ mysql, mysqlReplica }: Stack): Promise<void> {
  const [[status]] = await mysql.admin.query<RowDataPacket[]>('SHOW BINARY LOG STATUS');
  await mysqlReplica.admin.query('DO SOURCE_POS_WAIT(?, ?)', [status?.File, status?.Position]);
}

/** By day. The statement gives the day, and then the fields of `Shown` in their order. */
export async function readDashboard({ replicas }: Stack, query: string): Promise<Map<string, Shown[]>> {
  const rows = await (await replicas[0].query({ query, format: 'JSONCompactStringsEachRow' })).json<string[]>();
  const days = new Map<string, Shown[]>();
  for (const [date = '', currency = '', shop = '', cents = '', tax = '', id, status] of rows) {
    if (!days.has(date)) days.set(date, []);
    days
      .get(date)
      ?.push({ currency, shop, cents: BigInt(cents), tax: BigInt(tax), ...(id && { id: Number(id), status }) });
  }
  return days;
}
