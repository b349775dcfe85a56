// What happens to a pipeline without harming its data.
import { randomUUID } from 'node:crypto';
import type { Dice } from './dice.ts';
import { SHARDS } from './shards.ts';
import type { Mend, Shop } from './shop.ts';
import { letBooksReplicate, type Stack, until } from './stack.ts';

export interface Trouble {
  /** The share of nights that have it. */
  rate: number;
  /** When it begins: before the day's faults, or just before the run. */
  from: 'noon' | 'run';
  /** The MySQL replica then lacks some changes during the run. */
  delaysBooks?: true;
  make(shop: Shop, dice: Dice): Promise<Mend | undefined> | Promise<void>;
}

const MERGING = ['orders', 'payments', 'takings'];

async function stopApplying({ stack }: Shop): Promise<Mend> {
  await stack.mysqlReplica.admin.query('STOP REPLICA SQL_THREAD');
  return () => stack.mysqlReplica.admin.query('START REPLICA SQL_THREAD');
}

async function delayBooks({ mysqlReplica: { admin } }: Stack, seconds: number): Promise<void> {
  await admin.query(`STOP REPLICA SQL_THREAD; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = ${seconds}; START REPLICA`);
}

export const TROUBLES: Record<string, Trouble> = {
  'ClickHouse replica stops fetching': {
    rate: 0.06,
    from: 'noon',
    async make({ stack, payments }): Promise<Mend> {
      payments.replica = 0;
      await stack.replicas[1].command({ query: 'SYSTEM STOP FETCHES' });
      return () => stack.replicas[1].command({ query: 'SYSTEM START FETCHES' });
    },
  },
  'MySQL replica stops before midnight': { rate: 0.015, from: 'noon', delaysBooks: true, make: stopApplying },
  'MySQL replica stops after midnight': { rate: 0.02, from: 'run', make: stopApplying },
  'MySQL replica lags': {
    rate: 0.02,
    from: 'run',
    delaysBooks: true,
    async make(shop): Promise<Mend> {
      const { orders, payments, stack } = shop;
      const sell = (): Promise<unknown> =>
        Promise.all([orders.change({ placed: orders.till.ring(1) }), payments.trade(SHARDS.length)]);
      await sell();
      await letBooksReplicate(stack);
      await delayBooks(stack, 3600);
      await sell();
      return () => delayBooks(stack, 0);
    },
  },
  'broker is down during the run': {
    rate: 0.02,
    from: 'run',
    async make({ stack, payments }, dice): Promise<Mend> {
      const broker = dice.pick(stack.kafka.brokers);
      // The script's own clients are not what is being tried.
      await payments.disconnect();
      await broker.halt();
      return async () => {
        await broker.restart();
        const admin = stack.kafka.kafka.admin();
        await until('the broker is in sync', async () =>
          (await admin.fetchTopicMetadata()).topics.every(({ partitions }) =>
            partitions.every(({ isr }) => isr.length === 3),
          ),
        );
        await admin.disconnect();
        await payments.connect();
      };
    },
  },
  'retry is dropped': {
    rate: 0.1,
    from: 'noon',
    async make({ payments }, dice): Promise<void> {
      payments.isAsync = false;
      await payments.send(await payments.book(dice.whole(1, 80)));
      const [batch, token] = [payments.takeInbox(), randomUUID()];
      await payments.insert(batch, { token });
      await payments.insert(batch, { token, isRetry: true });
      await payments.commit();
    },
  },
  'merges are late': {
    rate: 0.15,
    from: 'noon',
    async make({ stack }): Promise<Mend> {
      await stack.onReplicas(...MERGING.map((table) => `SYSTEM STOP MERGES ${table}`));
      return () => stack.onReplicas('SYSTEM START MERGES');
    },
  },
  'merges are early': {
    rate: 0.3,
    from: 'run',
    async make({ stack }): Promise<void> {
      await stack.onReplicas('SYSTEM START MERGES');
      const settings = 'SETTINGS alter_sync = 1, optimize_skip_merged_partitions = 1';
      for (const table of MERGING)
        await stack.replicas[0].command({ query: `OPTIMIZE TABLE ${table} FINAL ${settings}` });
    },
  },
  'refunds come days later': {
    rate: 0.05,
    from: 'noon',
    async make({ orders }, dice): Promise<void> {
      const date = orders.earlierDay();
      if (date) await orders.change({ refunded: orders.reserve(dice.whole(1, 100), date) });
    },
  },
};
