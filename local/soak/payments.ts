// Payments and refunds are only appended: a transactional producer, Kafka, a sink that inserts through a Distributed
// table, a ReplicatedMergeTree, and a view that rolls it up in a ReplicatedSummingMergeTree.
import { randomUUID } from 'node:crypto';
import type { ClickHouseSettings } from '@clickhouse/client';
import kafkajs, { type Consumer, type Producer } from 'kafkajs';
import { insertRows } from '../seed/clickhouse.ts';
import { createTopic } from '../seed/kafka.ts';
import { REPLICATED_CLUSTER } from '../servers/replicated.ts';
import { ZONE } from './clock.ts';
import type { Dice } from './dice.ts';
import { BOOKS_OF_PAYMENTS, enterPayments, idOf, type Outage } from './shards.ts';
import { readDashboard, type Stack, until } from './stack.ts';
import { amountOf, Till, taxOf } from './till.ts';
import { type Entry, type Shown, Truth } from './truth.ts';

export const PAYMENTS_TOPIC = 'payments';
export const PAYMENTS_GROUP = 'payments-sink';

const PARTITIONS = 3;
const COLUMNS = `(id UInt64, paid_at DateTime64(3, '${ZONE}'), amount Decimal(18, 2), currency LowCardinality(String),
  tax Decimal(18, 2), shop LowCardinality(String), inserted_at DateTime64(3) DEFAULT now64(3))`;
const rollUp = ({ where = '1', outlet = 'shop' }): string =>
  `SELECT toDate(paid_at) AS day, currency, ${outlet} AS outlet, sum(amount) AS total, sum(tax) AS total_tax
    FROM payments WHERE ${where} GROUP BY day, currency, outlet`;
const IN_WAREHOUSE = [
  `CREATE TABLE payments ${COLUMNS} ENGINE = ReplicatedMergeTree PARTITION BY toYYYYMM(paid_at) ORDER BY (paid_at, id)`,
  `CREATE TABLE payments_all ${COLUMNS} ENGINE = Distributed(${REPLICATED_CLUSTER}, default, payments, id)`,
  `CREATE TABLE takings (day Date, currency LowCardinality(String), outlet LowCardinality(String),
    total Decimal(38, 2), total_tax Decimal(38, 2)) ENGINE = ReplicatedSummingMergeTree ORDER BY (day, currency, outlet)`,
  `CREATE MATERIALIZED VIEW takings_feed TO takings AS ${rollUp({})}`,
];

export interface Message {
  id: string;
  paid_at: string;
  amount: string;
  currency: string;
  tax: string;
  shop: string;
}

export class Payments {
  readonly truth: Truth = new Truth();
  /** How the sink inserts, and on which replica. */
  isAsync = false;
  replica: 0 | 1 = 0;
  isSinkStopped = false;
  /** The shard that the job cannot read tonight. */
  outage: Outage | undefined;
  private readonly stack: Stack;
  private readonly dice: Dice;
  private readonly till: Till;
  private producer!: Producer;
  private consumer!: Consumer;
  /** What the consumer has fetched and the sink has yet to take, and each partition's next offset. */
  private readonly inbox: Message[] = [];
  private readonly positions = new Map<number, number>();
  private awaited = 0;

  constructor(stack: Stack, dice: Dice) {
    [this.stack, this.dice, this.till] = [stack, dice, new Till(dice)];
  }

  async open(): Promise<void> {
    await this.stack.mysql.admin.query(BOOKS_OF_PAYMENTS);
    await this.stack.onReplicas(...IN_WAREHOUSE);
    await createTopic(this.stack.kafka.kafka, PAYMENTS_TOPIC, PARTITIONS);
    await this.connect();
  }

  async connect(): Promise<void> {
    // kafkajs times a request by the wall clock, which jumps.
    const settings = { brokers: this.stack.kafka.addresses, enforceRequestTimeout: false, connectionTimeout: 10_000 };
    const retry = { retries: 12, initialRetryTime: 20 };
    const kafka = new kafkajs.Kafka({ ...settings, retry, logLevel: kafkajs.logLevel.NOTHING });
    const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
    this.producer = kafka.producer({ transactionalId: 'till', idempotent: true, createPartitioner, retry });
    // As Java's consumers do by default, it reads aborted records too.
    this.consumer = kafka.consumer({ groupId: PAYMENTS_GROUP, readUncommitted: true, maxWaitTimeInMs: 150 });
    await Promise.all([this.producer.connect(), this.consumer.connect()]);
    await this.consumer.subscribe({ topic: PAYMENTS_TOPIC, fromBeginning: true });
    await this.consumer.run({
      autoCommit: false,
      eachMessage: async ({ partition, message }) => {
        if (Number(message.offset) < (this.positions.get(partition) ?? 0)) return;
        this.positions.set(partition, Number(message.offset) + 1);
        this.inbox.push(JSON.parse(String(message.value)));
        this.awaited--;
      },
    });
  }

  async disconnect(): Promise<void> {
    await Promise.all([this.producer.disconnect(), this.consumer.disconnect()]);
  }

  /** It forgets where it was, and so reads the `uncommitted` messages again. */
  async restartSink(uncommitted: number): Promise<void> {
    await this.disconnect();
    this.positions.clear();
    this.awaited += uncommitted;
    await this.connect();
    await this.awaitInbox();
  }

  /** Enters payments in the books. One in eight is a refund. */
  async book(sales: number | number[], shop?: string): Promise<Entry[]> {
    const payments = this.till.ring(sales, shop);
    for (const payment of payments) {
      if (this.dice.chance(1 / 8)) payment.cents = -payment.cents;
      this.truth.at(payment.at).entries.set(payment.id, payment);
    }
    await enterPayments(this.stack, payments);
    return payments;
  }

  /** Sends them in one transaction, each dated by its payment, and waits until the consumer has them. */
  async send(payments: Entry[], outcome: 'commit' | 'abort' = 'commit'): Promise<void> {
    if (payments.length === 0) return;
    const messages = payments.map((payment) => {
      const { at, currency, shop } = payment;
      const row: Message = {
        id: idOf(payment),
        paid_at: new Date(at).toISOString(),
        amount: amountOf(payment),
        currency,
        tax: taxOf(payment),
        shop,
      };
      return { partition: payment.id % PARTITIONS, key: row.id, value: JSON.stringify(row), timestamp: String(at) };
    });
    for (const { at } of outcome === 'commit' ? payments : []) {
      this.truth.at(at).sent++;
      this.truth.at(at).sinkSurplus--;
    }
    this.awaited += messages.length;
    const transaction = await this.producer.transaction();
    // When one broker refuses a request, kafkajs sends again to the others that have yet to answer, which repeats rows.
    for (const partition of new Set(messages.map((message) => message.partition)))
      await transaction.send({
        topic: PAYMENTS_TOPIC,
        messages: messages.filter((one) => one.partition === partition),
      });
    await transaction[outcome]();
    await this.awaitInbox();
  }

  takeInbox(): Message[] {
    return this.inbox.splice(0).sort((a, b) => a.id.localeCompare(b.id));
  }

  /** ClickHouse drops an insert whose token it remembers; `isRetry` says that it will. */
  async insert(rows: Message[], { token = randomUUID() as string, isRetry = false } = {}): Promise<void> {
    if (rows.length === 0) return;
    for (const { paid_at } of isRetry ? [] : rows) this.truth.at(Date.parse(paid_at)).sinkSurplus++;
    const settings: ClickHouseSettings = this.isAsync
      ? { async_insert: 1, wait_for_async_insert: 1, async_insert_busy_timeout_max_ms: 50 }
      : { insert_deduplication_token: token, deduplicate_blocks_in_dependent_materialized_views: 1 };
    const values = rows.map((row) => ({ ...row, id: String(BigInt(row.id)) }));
    await insertRows(this.stack.replicas[this.replica], 'payments_all', values, settings);
  }

  async commit(): Promise<void> {
    const offsets = [...this.positions].map(([partition, next]) => ({ partition, offset: String(next) }));
    await this.consumer.commitOffsets(offsets.map((at) => ({ topic: PAYMENTS_TOPIC, ...at })));
  }

  /** The sink's usual round. */
  async deliver(): Promise<void> {
    if (this.isSinkStopped || this.inbox.length === 0) return;
    await this.insert(this.takeInbox());
    await this.commit();
  }

  async trade(sales: number | number[], shop?: string): Promise<void> {
    await this.send(await this.book(sales, shop));
    await this.deliver();
  }

  /** Without mistakes, the roll-up is as it should be. */
  rewire(mistakes: Parameters<typeof rollUp>[0] = {}): Promise<void> {
    return this.stack.onReplicas(`ALTER TABLE takings_feed MODIFY QUERY ${rollUp(mistakes)}`);
  }

  private async awaitInbox(): Promise<void> {
    await until('the consumer has the payments', () => this.awaited <= 0);
    if (this.awaited < 0)
      throw new Error(`The script's truth is wrong: Kafka holds ${-this.awaited} payments too many`);
  }

  dashboardSince(date: string): Promise<Map<string, Shown[]>> {
    const query = `SELECT day, currency, outlet, toInt64(total * 100), toInt64(total_tax * 100) FROM takings WHERE day >= '${date}'`;
    return readDashboard(this.stack, query);
  }
}
