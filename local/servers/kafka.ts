import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import kafkajs from 'kafkajs';
import { installKafka } from '../install/kafka.ts';
import { LOOPBACK, launch, makeDataFolder, type Running } from './process.ts';

export interface KafkaAddress {
  broker: string;
}

export function connectKafka({ broker }: KafkaAddress, retries = 10): kafkajs.Kafka {
  return new kafkajs.Kafka({
    brokers: [broker],
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 10_000,
    retry: { retries, initialRetryTime: 100 },
  });
}

export async function startKafka(): Promise<Running<KafkaAddress>> {
  const { java, classpath } = await installKafka();
  const dataFolder = makeDataFolder('kafka');
  const address = { broker: `${LOOPBACK}:${await getPort({ host: LOOPBACK })}` };
  const controller = `${LOOPBACK}:${await getPort({ host: LOOPBACK })}`;
  const properties = join(dataFolder, 'server.properties');
  writeFileSync(
    properties,
    `process.roles=broker,controller
node.id=1
listeners=PLAINTEXT://${address.broker},CONTROLLER://${controller}
advertised.listeners=PLAINTEXT://${address.broker},CONTROLLER://${controller}
controller.listener.names=CONTROLLER
controller.quorum.bootstrap.servers=${controller}
log.dirs=${join(dataFolder, 'data')}
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
# Seeded messages carry past dates, which retention would delete at once.
log.retention.ms=-1
`,
  );

  const jvm = [java, '-Xmx512m', '-XX:TieredStopAtLevel=1', '-XX:-UsePerfData', '-cp', classpath];
  const clusterId = `--cluster-id=${randomBytes(16).toString('base64url')}`;
  return launch({
    name: 'Kafka',
    address,
    dataFolder,
    steps: [
      [...jvm, 'kafka.tools.StorageTool', 'format', '--standalone', clusterId, '--config', properties],
      [...jvm, 'kafka.Kafka', properties],
    ],
    probe: async () => {
      const admin = connectKafka(address, 0).admin();
      try {
        await admin.connect();
        if ((await admin.describeCluster()).brokers.length === 0) throw new Error('the broker has not registered');
      } finally {
        await admin.disconnect();
      }
    },
  });
}
