// Orders change in place: MySQL, Debezium, Kafka, ClickHouse's Kafka engine, a ReplicatedReplacingMergeTree.
import kafkajs, { type Admin, type PartitionMetadata } from 'kafkajs';
import { type Connector, followTable, topicOfTable } from '../seed/cdc.ts';
import { commitOffsets } from '../seed/commits.ts';
import { createTopic } from '../seed/kafka.ts';
import { BINLOG_VERSION, changedColumn, rewireSink, type Sink, startSink, stopSink } from '../seed/kafka-engine.ts';
import { dateOf, daysAfter, ZONE } from './clock.ts';
import type { Dice } from './dice.ts';
import { readDashboard, type Stack, until } from './stack.ts';
import { amountOf, Till, taxOf, utcOf } from './till.ts';
import { type Entry, type Shown, Truth } from './truth.ts';

export const ORDERS_TOPIC: string = topicOfTable('orders');
export const ORDERS_GROUP = 'clickhouse-orders';

const IN_BOOKS = `CREATE TABLE orders (
  id BIGINT PRIMARY KEY, placed_at DATETIME(3) NOT NULL, amount DECIMAL(18, 2) NOT NULL, currency CHAR(3) NOT NULL,
  tax DECIMAL(18, 2) NOT NULL, shop VARCHAR(8) NOT NULL, status VARCHAR(12) NOT NULL, KEY (placed_at))`;
const IN_WAREHOUSE = `CREATE TABLE orders (
  id UInt64, placed_at DateTime64(3, '${ZONE}'), amount Decimal(18, 2), currency LowCardinality(String),
  tax Decimal(18, 4), shop LowCardinality(String), status Enum8('paid' = 1, 'refunded' = 2, 'cancelled' = 3),
  version UInt64, is_deleted UInt8, inserted_at DateTime64(3) DEFAULT now64(3)
) ENGINE = ReplicatedReplacingMergeTree(version, is_deleted) PARTITION BY toYYYYMM(placed_at) ORDER BY id`;

const MAPPING = {
  id: changedColumn('id', 'UInt64'),
  placed_at: `fromUnixTimestamp64Milli(${changedColumn('placed_at', 'Int64')}, '${ZONE}')`,
  amount: `toDecimal64(${changedColumn('amount', 'String')}, 2)`,
  currency: changedColumn('currency', 'String'),
  tax: `toDecimal64(${changedColumn('tax', 'String')}, 4)`,
  shop: changedColumn('shop', 'String'),
  status: changedColumn('status', 'String'),
  version: BINLOG_VERSION,
  is_deleted: "JSONExtractString(message, 'op') = 'd'",
};

/** Expressions that the sink has in place of the right ones. */
export type Mistakes = Partial<typeof MAPPING>;

export const columnsWith = (mistakes: Mistakes): string =>
  Object.entries({ ...MAPPING, ...mistakes })
    .map(([name, expression]) => `${expression} AS ${name}`)
    .join(', ');

const PARTITIONS = [0, 1, 2].map((partitionId) => ({ partitionId, leader: 0 }) as PartitionMetadata);
const partitioner = kafkajs.Partitioners.DefaultPartitioner();
const partitionOf = ({ id }: Entry): number =>
  partitioner({ topic: ORDERS_TOPIC, partitionMetadata: PARTITIONS, message: { key: `{"id":${id}}`, value: null } });

export interface Changes {
  placed?: Entry[];
  refunded?: Entry[];
  deleted?: Entry[];
}

export class Orders {
  readonly truth: Truth = new Truth();
  readonly till: Till;
  connector!: Connector;
  private readonly stack: Stack;
  private readonly dice: Dice;
  private readonly admin: Admin;
  private readonly sink: Sink;
  /** Orders that a fault has touched. A later change would mend them. */
  private readonly frozen = new Set<Entry>();
  /** What the topic's offsets add up to once the feed has sent all that it is to. */
  private offsetsDue = 0;
  /** The Kafka engine commits a tombstone only with the message after it. */
  private readonly endInTombstone = new Set<number>();
  /** While the feed or the sink stands still: the messages that wait for it. */
  private unsent: { messages: number; offsets: number } | undefined;
  private unwritten: Map<string, number> | undefined;

  constructor(stack: Stack, dice: Dice) {
    [this.stack, this.dice, this.till, this.admin] = [stack, dice, new Till(dice), stack.kafka.kafka.admin()];
    const columns = columnsWith({});
    this.sink = { table: 'orders', brokers: stack.kafka.addresses, topic: ORDERS_TOPIC, group: ORDERS_GROUP, columns };
  }

  async open(): Promise<void> {
    const { stack } = this;
    await stack.mysql.admin.query(IN_BOOKS);
    await stack.onReplicas(IN_WAREHOUSE);
    await createTopic(stack.kafka.kafka, ORDERS_TOPIC, PARTITIONS.length);
    await this.admin.connect();
    this.connector = await followTable(stack.connect, stack.mysql.address, 'orders');
    await startSink(stack.replicas[0], this.sink);
  }

  /** New orders, and refunds and deletes of today's and of one earlier day's. */
  async trade(sales: number | number[], daysBack: number): Promise<void> {
    const placed = this.till.ring(sales);
    const today = dateOf(Date.now());
    const earlier = [...this.changeable(today), ...this.changeable(daysAfter(today, -daysBack)).slice(-180)];
    const changed = this.dice.some([...earlier, ...placed], Math.round(placed.length * 0.18));
    await this.change({ placed, deleted: changed.splice(0, Math.round(changed.length / 6)), refunded: changed });
  }

  /** Some of a day's orders, which nothing will change again. */
  reserve(count: number, date: string = dateOf(Date.now())): Entry[] {
    return this.freeze(this.dice.some(this.changeable(date), count));
  }

  /** A busy day from two to seven days ago, if there has been one. */
  earlierDay(): string | undefined {
    const dates = [2, 3, 4, 5, 6, 7].map((days) => daysAfter(dateOf(Date.now()), -days));
    return this.dice.some(
      dates.filter((date) => this.changeable(date).length > 200),
      1,
    )[0];
  }

  freeze(orders: Entry[]): Entry[] {
    for (const order of orders) this.frozen.add(order);
    return orders;
  }

  /** Commits the changes, and waits until they have gone as far as they can. The feed leaves out those of `skipped`. */
  async change(changes: Changes, skipped?: keyof Changes): Promise<void> {
    const { placed = [], refunded = [], deleted = [] } = changes;
    const values = placed.map(
      (one) =>
        `(${one.id}, '${utcOf(one)}', ${amountOf(one)}, '${one.currency}', ${taxOf(one)}, '${one.shop}', 'paid')`,
    );
    for (const order of placed) this.truth.at(order.at).entries.set(order.id, order);
    for (const order of refunded)
      [order.cents, order.status] = [(order.cents * BigInt(this.dice.whole(10, 70))) / 100n, 'refunded'];
    for (const order of deleted) this.truth.at(order.at).entries.delete(order.id);
    const statements = [
      ...(values.length > 0 ? [`INSERT INTO orders VALUES ${values}`] : []),
      ...refunded.map(
        (one) =>
          `UPDATE orders SET amount = ${amountOf(one)}, tax = ${taxOf(one)}, status = 'refunded' WHERE id = ${one.id}`,
      ),
      ...deleted.map(({ id }) => `DELETE FROM orders WHERE id = ${id}`),
    ];
    await this.stack.mysql.admin.query(['BEGIN', ...statements, 'COMMIT'].join(';'));
    await this.expect({ ...changes, ...(skipped && { [skipped]: [] }) });
  }

  /** Notes that the feed sends these changes, and waits for them. */
  async expect({ placed = [], refunded = [], deleted = [] }: Changes): Promise<void> {
    for (const order of [...placed, ...refunded]) this.endInTombstone.delete(partitionOf(order));
    for (const order of deleted) this.endInTombstone.add(partitionOf(order));
    const messages = placed.length + refunded.length + deleted.length;
    await this.awaitMessages(messages, messages + deleted.length);
  }

  private async awaitMessages(messages: number, offsets: number): Promise<void> {
    if (this.unsent) {
      this.unsent = { messages: this.unsent.messages + messages, offsets: this.unsent.offsets + offsets };
      return;
    }
    const today = dateOf(Date.now());
    this.truth.on(today).sent += messages;
    this.offsetsDue += offsets;
    if (!this.unwritten) return until('the sink has written the orders', () => this.hasCommittedAll());
    this.unwritten.set(today, (this.unwritten.get(today) ?? 0) + messages);
    this.truth.on(today).sinkSurplus -= messages;
    await until('Kafka has the orders', async () => this.isAllDue(await this.admin.fetchTopicOffsets(ORDERS_TOPIC)));
  }

  async stopFeed(): Promise<void> {
    await this.connector.stop();
    this.unsent = { messages: 0, offsets: 0 };
  }

  async startFeed(): Promise<void> {
    const { messages = 0, offsets = 0 } = this.unsent ?? {};
    this.unsent = undefined;
    await this.connector.start();
    await this.awaitMessages(messages, offsets);
  }

  async stopSink(): Promise<void> {
    await stopSink(this.stack.replicas[0], this.sink);
    this.unwritten = new Map();
  }

  /** With `commits`, it has lost the ones that came after those. */
  async startSink(commits?: Awaited<ReturnType<Orders['commits']>>): Promise<void> {
    if (commits) await commitOffsets(this.stack.kafka.addresses, ORDERS_GROUP, ORDERS_TOPIC, commits);
    for (const [date, messages] of this.unwritten ?? []) this.truth.on(date).sinkSurplus += messages;
    this.unwritten = undefined;
    await startSink(this.stack.replicas[0], this.sink);
    await this.expect({});
  }

  /** Without changes, the sink is as it should be. */
  rewire(changes: Partial<Sink> = {}): Promise<void> {
    return rewireSink(this.stack.replicas[0], { ...this.sink, ...changes });
  }

  async commits(): Promise<{ partition: number; offset: string }[]> {
    const [topic] = await this.admin.fetchOffsets({ groupId: ORDERS_GROUP, topics: [ORDERS_TOPIC] });
    return topic?.partitions.map(({ partition, offset }) => ({ partition, offset: offset.replace('-1', '0') })) ?? [];
  }

  dashboardSince(date: string): Promise<Map<string, Shown[]>> {
    const query = `SELECT toDate(placed_at) AS day, currency, shop, toInt64(amount * 100), toInt64(tax * 100), id, status
      FROM orders FINAL WHERE day >= '${date}'`;
    return readDashboard(this.stack, query);
  }

  private changeable(date: string): Entry[] {
    // Below this, a refund might change nothing.
    return [...this.truth.on(date).entries.values()].filter((order) => !this.frozen.has(order) && order.cents > 100n);
  }

  private async hasCommittedAll(): Promise<boolean> {
    const [ends, commits] = await Promise.all([this.admin.fetchTopicOffsets(ORDERS_TOPIC), this.commits()]);
    const isCommitted = ({ partition, offset }: { partition: number; offset: string }): boolean =>
      Number(commits.find((commit) => commit.partition === partition)?.offset ?? 0) >=
      Number(offset) - (this.endInTombstone.has(partition) ? 1 : 0);
    return this.isAllDue(ends) && ends.every(isCommitted);
  }

  private isAllDue(partitions: { offset: string }[]): boolean {
    const offsets = partitions.reduce((all, { offset }) => all + Number(offset), 0);
    if (offsets > this.offsetsDue) throw new Error(`the topic has ${offsets} offsets, and not ${this.offsetsDue}`);
    return offsets === this.offsetsDue;
  }
}
