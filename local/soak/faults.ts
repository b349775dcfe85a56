// What loses or doubles rows, each by an act on a server. A fault brings trade of its own, of which `rows` are harmed.
import { setTimeout as sleep } from 'node:timers/promises';
import { jumpTo } from './clock.ts';
import { type Changes, columnsWith } from './orders.ts';
import type { Mend, Shop } from './shop.ts';
import type { Harm, PipelineName } from './truth.ts';

export interface Fault extends Pick<Harm, 'hop' | 'losesNoRow'> {
  pipeline: PipelineName;
  /** The share of a day's rows at which it comes near a limit. */
  limit: number;
  /** It strikes at the day's end, and lasts through the night's run. */
  stalls?: true;
  /** It strikes just before the run, and keeps the job from a part of the books. */
  blinds?: true;
  /** The day that it harms, if that is not today. Without such a day, it does not strike. */
  dayOf?(shop: Shop): string | undefined;
  make(shop: Shop, rows: number, date: string): Promise<Mend | undefined> | Promise<void>;
}

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const OPERATIONS = { placed: 'c', refunded: 'u', deleted: 'd' };

const changesOf = ({ orders }: Shop, kind: keyof Changes, rows: number, date?: string): Changes => ({
  [kind]: kind === 'placed' ? orders.freeze(orders.till.ring(rows)) : orders.reserve(rows, date),
});

export const feedDrops = (kind: keyof Changes): Fault => ({
  pipeline: 'orders',
  hop: 'producer',
  limit: 0.01,
  async make(shop, rows, date): Promise<void> {
    const { orders } = shop;
    // Restarted after a change of several rows that it is now to skip, the connector would skip as many others.
    const other = kind === 'placed' ? 'refunded' : 'placed';
    await orders.change(changesOf(shop, other, 1));
    await orders.connector.reconfigure({ 'skipped.operations': OPERATIONS[kind] });
    await orders.change(changesOf(shop, kind, rows, date), kind);
    // The connector starts again after the last change that it sent.
    await orders.change(changesOf(shop, other, 1));
    await orders.connector.reconfigure({});
  },
});

export const sinkDrops = (kind: keyof Changes): Fault => ({
  pipeline: 'orders',
  hop: 'sink',
  limit: 0.01,
  async make(shop, rows, date): Promise<void> {
    const { orders } = shop;
    const changes = changesOf(shop, kind, rows, date);
    await orders.rewire({ where: `JSONExtractString(message, 'op') != '${OPERATIONS[kind]}'` });
    await orders.change(changes);
    await orders.rewire();
    orders.truth.at(Date.now()).sinkSurplus -= changes[kind]?.length ?? 0;
  },
});

const OF_ORDERS = {
  'feed skips inserts': feedDrops('placed'),
  'feed skips updates': feedDrops('refunded'),
  'feed skips deletes': feedDrops('deleted'),
  'Kafka engine drops inserts': sinkDrops('placed'),
  'Kafka engine drops updates': sinkDrops('refunded'),
  'Kafka engine drops deletes': sinkDrops('deleted'),
  'feed stops': {
    pipeline: 'orders',
    hop: 'producer',
    limit: 0.01,
    stalls: true,
    async make(shop, rows): Promise<Mend> {
      await shop.orders.stopFeed();
      await shop.orders.change(changesOf(shop, 'placed', rows));
      return () => shop.orders.startFeed();
    },
  },
  'Kafka engine stops': {
    pipeline: 'orders',
    hop: 'sink',
    limit: 0.01,
    stalls: true,
    async make(shop, rows): Promise<Mend> {
      await shop.orders.stopSink();
      await shop.orders.change(changesOf(shop, 'placed', rows));
      return () => shop.orders.startSink();
    },
  },
  'binlog is replayed': {
    pipeline: 'orders',
    hop: 'producer',
    limit: 0.05,
    async make(shop, rows): Promise<void> {
      const { orders } = shop;
      await orders.change(changesOf(shop, 'placed', 1));
      await orders.stopFeed();
      const position = await orders.connector.position();
      await orders.startFeed();
      const replayed = changesOf(shop, 'placed', rows);
      await orders.change(replayed);
      jumpTo(Date.now() + 2 * HOUR);
      await orders.stopFeed();
      await orders.connector.moveTo(position);
      await orders.expect(replayed);
      await orders.startFeed();
      orders.truth.at(Date.now()).repeats += rows;
    },
  },
  'snapshot is taken again': {
    pipeline: 'orders',
    hop: 'producer',
    limit: 0.05,
    async make({ orders }, rows): Promise<void> {
      const placed = orders.reserve(rows);
      const ids = placed.map(({ id }) => id);
      await orders.connector.reconfigure({
        'snapshot.select.statement.overrides': 'shop.orders',
        'snapshot.select.statement.overrides.shop.orders': `SELECT * FROM shop.orders WHERE id IN (${ids})`,
      });
      await orders.stopFeed();
      await orders.connector.moveTo();
      await orders.expect({ placed });
      await orders.startFeed();
      await orders.change({ placed: orders.till.ring(1) });
      orders.truth.at(Date.now()).repeats += ids.length;
    },
  },
  'Kafka engine restarts from an old commit': {
    pipeline: 'orders',
    hop: 'sink',
    limit: 0.05,
    async make(shop, rows): Promise<void> {
      const { orders } = shop;
      const commits = await orders.commits();
      await orders.change(changesOf(shop, 'placed', rows));
      await orders.stopSink();
      jumpTo(Date.now() + 20 * MINUTE);
      await orders.startSink(commits);
      orders.truth.at(Date.now()).repeats += rows;
      orders.truth.at(Date.now()).sinkSurplus += rows;
    },
  },
  'version goes backwards': {
    pipeline: 'orders',
    hop: 'table',
    limit: 0.01,
    async make(shop, rows): Promise<void> {
      const { orders, stack } = shop;
      await orders.rewire({ columns: columnsWith({ version: "JSONExtractUInt(message, 'source', 'pos')" }) });
      const placed = orders.freeze(orders.till.ring(rows));
      await orders.change({ placed });
      await stack.mysql.admin.query('FLUSH BINARY LOGS');
      jumpTo(Date.now() + 10 * MINUTE);
      await orders.change({ refunded: placed });
      await orders.rewire();
    },
  },
  'rows are deleted from the warehouse': {
    pipeline: 'orders',
    hop: 'table',
    limit: 0.01,
    async make({ orders, stack }, rows): Promise<void> {
      const ids = orders.reserve(rows).map(({ id }) => id);
      await stack.onReplicas('SYSTEM START MERGES orders');
      const query = `DELETE FROM orders WHERE id IN (${ids}) SETTINGS lightweight_deletes_sync = 1`;
      await stack.replicas[0].command({ query });
    },
  },
} satisfies Record<string, Fault>;

const OF_PAYMENTS = {
  'producer gives up before sending': {
    pipeline: 'payments',
    hop: 'producer',
    limit: 0.01,
    make: async ({ payments }, rows): Promise<void> => void (await payments.book(rows)),
  },
  'producer sends twice': {
    pipeline: 'payments',
    hop: 'producer',
    limit: 0.01,
    async make({ payments }, rows): Promise<void> {
      const batch = await payments.book(rows);
      for (const _ of ['first', 'again']) {
        await payments.send(batch);
        await payments.deliver();
        jumpTo(Date.now() + 5 * MINUTE);
      }
      payments.truth.at(Date.now()).repeats += rows;
    },
  },
  'sink drops a batch': {
    pipeline: 'payments',
    hop: 'sink',
    limit: 0.01,
    async make({ payments }, rows): Promise<void> {
      await payments.send(await payments.book(rows));
      payments.takeInbox();
      await payments.commit();
    },
  },
  'insert hangs on ZooKeeper and is sent again': {
    pipeline: 'payments',
    hop: 'sink',
    limit: 0.01,
    async make({ payments, stack }, rows): Promise<void> {
      await payments.send(await payments.book(rows));
      const batch = payments.takeInbox();
      stack.clickhouse.zookeeper.pause();
      const hung = payments.insert(batch);
      await sleep(300);
      jumpTo(Date.now() + 60 * SECOND);
      stack.clickhouse.zookeeper.resume();
      await hung;
      await payments.insert(batch);
      await payments.commit();
      payments.truth.at(Date.now()).repeats += rows;
    },
  },
  'sink restarts before its commit': {
    pipeline: 'payments',
    hop: 'sink',
    limit: 0.01,
    async make({ payments }, rows): Promise<void> {
      await payments.send(await payments.book(rows));
      await payments.insert(payments.takeInbox());
      jumpTo(Date.now() + 20 * MINUTE);
      await payments.restartSink(rows);
      await payments.deliver();
      payments.truth.at(Date.now()).repeats += rows;
    },
  },
  'sink reads an aborted transaction': {
    pipeline: 'payments',
    hop: 'sink',
    limit: 0.01,
    async make({ payments }, rows): Promise<void> {
      const batch = await payments.book(rows);
      for (const outcome of ['abort', 'commit'] as const) {
        await payments.send(batch, outcome);
        await payments.deliver();
      }
      payments.truth.at(Date.now()).repeats += rows;
    },
  },
  'sink stops': {
    pipeline: 'payments',
    hop: 'sink',
    limit: 0.01,
    stalls: true,
    async make({ payments }, rows): Promise<Mend> {
      payments.isSinkStopped = true;
      await payments.trade(rows);
      return () => {
        payments.isSinkStopped = false;
        return payments.deliver();
      };
    },
  },
  'roll-up leaves rows out': {
    pipeline: 'payments',
    hop: 'aggregate',
    limit: 0.01,
    async make({ payments }, rows): Promise<void> {
      await payments.rewire({ where: '0' });
      await payments.trade(rows);
      await payments.rewire();
    },
  },
} satisfies Record<string, Fault>;

export const FAULTS: Record<string, Fault> = { ...OF_ORDERS, ...OF_PAYMENTS };
