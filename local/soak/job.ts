// The real job, with one configuration, one store and one topic for the year.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateTopicCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, DeleteMessageCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { stringify } from 'yaml';
import type { Evidence } from '../../lambda/model/evidence.ts';
import type { Outcome } from '../../lambda/model/outcome.ts';
import type { Report } from '../../lambda/model/report.ts';
import { splitTime } from '../../lambda/run/deadlines.ts';
import { run } from '../../lambda/run/run.ts';
import { CLICKHOUSE_PASSWORD } from '../servers/clickhouse.ts';
import { loopbackAwsEnvironment } from '../servers/moto.ts';
import { MYSQL_PASSWORD } from '../servers/mysql.ts';
import { REPLICATED_CLUSTER } from '../servers/replicated.ts';
import { ZONE } from './clock.ts';
import { ORDERS_GROUP, ORDERS_TOPIC } from './orders.ts';
import { PAYMENTS_GROUP, PAYMENTS_TOPIC } from './payments.ts';
import { SHARDS } from './shards.ts';
import type { Stack } from './stack.ts';
import { DIFFERING_KEYS_PERCENT, SLICE_PERCENT } from './truth.ts';

/** What on-call's tools read of a page. */
export interface ReceivedPage {
  kind: string;
  reports: { pipeline: string; date: string; verdict: string }[];
}

export interface Night {
  outcomes: Outcome[];
  evidence: Evidence[];
  pages: ReceivedPage[];
  /** The report that a reader of the store now finds. */
  stored(pipeline: string, date: string): Report;
}

const TIME_LIMIT_S = 900;

function configOf({ mysqlReplica, kafka, clickhouse }: Stack, pager: string): object {
  const money = { amount: 'amount', currency: 'currency', breakdownBy: 'shop' };
  const measures = { tax: 'tax' };
  const deviation = { perSlice: `${SLICE_PERCENT}%` };
  const databases = [...new Set(SHARDS.map(({ database }) => database))];
  const sourceOf = (database: string): object => ({
    type: 'mysql',
    url: new URL(database, mysqlReplica.address.url).href,
    password: MYSQL_PASSWORD,
    timezone: 'UTC',
  });
  const inWarehouse = { source: 'warehouse', key: 'id', ...money, insertedAt: 'inserted_at' };
  const { url } = clickhouse.replicas[1].address;
  return {
    timezone: ZONE,
    pager,
    sources: {
      ...Object.fromEntries(databases.map((database) => [database, sourceOf(database)])),
      bus: { type: 'kafka', brokers: kafka.addresses },
      warehouse: { type: 'clickhouse', url, user: 'recon', password: CLICKHOUSE_PASSWORD, cluster: REPLICATED_CLUSTER },
    },
    pipelines: {
      orders: {
        business: {
          source: 'shop',
          table: 'orders',
          time: 'placed_at',
          key: 'id',
          ...money,
          measures,
          columns: 'status',
        },
        kafka: { source: 'bus', topics: [ORDERS_TOPIC], group: ORDERS_GROUP, key: 'key.id' },
        partLog: { source: 'warehouse', tables: ['orders'] },
        aggregate: {
          ...inWarehouse,
          table: 'orders',
          time: 'placed_at',
          version: 'version',
          deleted: 'is_deleted',
          measures,
          columns: 'status',
        },
        thresholds: { deviation, differingKeys: `${DIFFERING_KEYS_PERCENT}%` },
        allowEmpty: true,
      },
      payments: {
        business: { source: databases, tables: 'payments_%', time: 'paid_at', key: 'id', ...money, measures },
        kafka: { source: 'bus', topics: [PAYMENTS_TOPIC], group: PAYMENTS_GROUP, key: 'id' },
        partLog: { source: 'warehouse', tables: ['payments_all'] },
        raw: { ...inWarehouse, table: 'payments_all', time: 'paid_at' },
        aggregate: {
          source: 'warehouse',
          table: 'takings',
          time: 'day',
          amount: 'total',
          currency: 'currency',
          breakdownBy: 'outlet',
          measures: { tax: 'total_tax' },
        },
        thresholds: { deviation },
        allowEmpty: true,
      },
    },
  };
}

/** Returns what the schedule starts each night. Reports go to `folder`/reports. */
export async function deployJob(stack: Stack, folder: string): Promise<() => Promise<Night>> {
  Object.assign(process.env, loopbackAwsEnvironment(stack.awsEndpoint));
  const [sns, sqs] = [new SNSClient(), new SQSClient()];
  const { TopicArn = '' } = await sns.send(new CreateTopicCommand({ Name: 'on-call' }));
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'on-call' }));
  const subscription = { Endpoint: TopicArn.replace(':sns:', ':sqs:'), Attributes: { RawMessageDelivery: 'true' } };
  await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', ...subscription }));
  const configFile = join(folder, 'tieout.yaml');
  writeFileSync(configFile, stringify(configOf(stack, TopicArn), { aliasDuplicateObjects: false }));

  async function receivePages(): Promise<ReceivedPage[]> {
    const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
    for (const { ReceiptHandle } of Messages) await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
    const pages = Messages.map(({ Body = '' }): ReceivedPage => JSON.parse(Body));
    return pages.length < 10 ? pages : [...pages, ...(await receivePages())];
  }

  const stored = (pipeline: string, date: string): Report =>
    JSON.parse(readFileSync(join(folder, 'reports', pipeline, date, 'report.json'), 'utf8'));

  return async () => {
    const evidence: Evidence[] = [];
    const progress = { gathered: (one: Evidence): void => void evidence.push(one) };
    const scheduledAt = Date.now();
    const outcomes = await run({ configFile, scheduledAt, variables: {}, ...splitTime(TIME_LIMIT_S * 1000), progress });
    return { outcomes, evidence, pages: await receivePages(), stored };
  };
}
