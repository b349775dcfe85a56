// Small healthy pipelines with all five stages, on servers of their own.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../../../lambda/model/report.ts';
import { chooseWindows, type Window } from '../../../lambda/model/window.ts';
import { localFolder, repositoryRoot } from '../../install/folder.ts';
import { backdatePartLog, insertRows } from '../../seed/clickhouse.ts';
import { createTopic, produceRows } from '../../seed/kafka.ts';
import { makeOrders } from '../../seed/orders.ts';
import { CLICKHOUSE_PASSWORD, connectClickHouse, startClickHouse } from '../../servers/clickhouse.ts';
import { connectKafka, startKafka } from '../../servers/kafka.ts';
import { connectMysql, MYSQL_PASSWORD, startMysql } from '../../servers/mysql.ts';
import { type Finished, runProcess } from '../measure.ts';

export interface Estate {
  folder: string;
  addPipeline(name: string, dates: string[], ordersADay: number): Promise<void>;
  /** Writes the configuration, with more settings for its Kafka stages, and returns Node's arguments. */
  commandFor(names: string[], date: string, kafka?: object): string[];
  /** Runs the command, with `nodeArgs` before it, and throws unless every report passes. */
  reconcile(names: string[], date: string, nodeArgs?: string[]): Promise<Finished>;
}

const COLUMNS = { time: 'at', key: 'id', amount: 'amount' };

const pipelineOf = (name: string, kafka: object): object => ({
  business: { source: 'shop', table: name, ...COLUMNS },
  kafka: { source: 'bus', topics: name, ...kafka },
  partLog: { source: 'warehouse', tables: name },
  aggregate: { source: 'warehouse', table: name, ...COLUMNS },
});

export async function withEstate<Result>(work: (estate: Estate) => Promise<Result>): Promise<Result> {
  const servers = await Promise.all([startMysql(), startClickHouse(), startKafka()]);
  const [{ address: shop }, { address: warehouse }, { address: bus }] = servers;
  const [mysql, clickhouse, kafka] = [await connectMysql(shop), connectClickHouse(warehouse), connectKafka(bus)];
  mkdirSync(localFolder, { recursive: true });
  const folder = mkdtempSync(join(localFolder, 'bench-scale-'));
  const sources = {
    shop: { type: 'mysql', url: shop.url, password: MYSQL_PASSWORD },
    warehouse: { type: 'clickhouse', url: warehouse.url, user: 'recon', password: CLICKHOUSE_PASSWORD },
    bus: { type: 'kafka', brokers: bus.broker },
  };

  async function addPipeline(name: string, dates: string[], ordersADay: number): Promise<void> {
    await mysql.query(`CREATE TABLE ${name} (id BIGINT PRIMARY KEY, at DATETIME(3), amount DECIMAL(12, 2), KEY (at))`);
    await clickhouse.command({
      query: `CREATE TABLE ${name} (id UInt64, at DateTime64(3, 'UTC'), amount Decimal(12, 2))
        ENGINE = ReplacingMergeTree PARTITION BY toDate(at) ORDER BY id`,
    });
    await createTopic(kafka, name, 3);
    for (const [index, date] of dates.entries()) {
      const [day] = chooseWindows({ date }, 0, 'UTC') as [Window];
      const orders = makeOrders(ordersADay, day).map((order, n) => ({ ...order, id: `${index * ordersADay + n}` }));
      const values = orders.map(({ id, at, amount }) => [id, at.replace('Z', ''), amount]);
      await Promise.all([
        mysql.query(`INSERT INTO ${name} VALUES ?`, [values]),
        produceRows(kafka, name, orders),
        insertRows(clickhouse, name, orders).then(() => backdatePartLog(clickhouse, name, (day.from + day.to) / 2)),
      ]);
    }
  }

  function commandFor(names: string[], date: string, kafkaSettings: object = {}): string[] {
    const config = join(folder, 'tieout.yaml');
    const pipelines = Object.fromEntries(names.map((name) => [name, pipelineOf(name, kafkaSettings)]));
    writeFileSync(config, JSON.stringify({ sources, pipelines }));
    return [join(repositoryRoot, 'dist/cli.js'), 'run', '--config', config, '--date', date, '--json'];
  }

  async function reconcile(names: string[], date: string, nodeArgs: string[] = []): Promise<Finished> {
    const command = commandFor(names, date);
    const finished = await runProcess([...nodeArgs, ...command], { SOCKETS_FILE: join(folder, 'sockets') });
    const reports: Report[] = finished.stdout.split(/(?<=\n)/).map((line) => JSON.parse(line));
    const wrong = reports.find(({ verdict }) => verdict !== 'pass');
    if (wrong || reports.length < names.length) throw new Error(`a day did not pass: ${JSON.stringify(wrong)}`);
    return finished;
  }

  try {
    return await work({ folder, addPipeline, commandFor, reconcile });
  } finally {
    await Promise.all([mysql.end(), clickhouse.close()]);
    await Promise.all(servers.map(({ stop }) => stop()));
    rmSync(folder, { recursive: true });
  }
}
