// What one amount, in one table and on one night, does not show: other columns, later changes and shards.
import { dateOf, daysAfter } from './clock.ts';
import { type Fault, feedDrops, sinkDrops } from './faults.ts';
import { columnsWith, type Mistakes } from './orders.ts';
import { enterPayments, type Outage, type Shard, shardOf } from './shards.ts';
import type { Mend } from './shop.ts';
import { DIFFERING_KEYS_PERCENT, SLICE_PERCENT } from './truth.ts';

// A shop has a third of the rows, and one of its currencies reaches the limit before the others.
const SLICE_LIMIT = SLICE_PERCENT / 100 / 4;

const sinkMistakes = (mistakes: Mistakes, limit: number): Fault => ({
  pipeline: 'orders',
  hop: 'sink',
  losesNoRow: true,
  limit,
  async make({ orders }, rows): Promise<void> {
    await orders.rewire({ columns: columnsWith(mistakes) });
    await orders.change({ placed: orders.freeze(orders.till.ring(rows, 'north')) });
    await orders.rewire();
  },
});

/** It is done on the replica that the job reads, and undone the next morning. */
const shardOutage = (actOn: (shard: Shard) => Outage & { statement: string; undo: string }): Fault => ({
  pipeline: 'payments',
  hop: 'unknown',
  losesNoRow: true,
  limit: 0.01,
  blinds: true,
  async make({ stack, payments }, rows): Promise<Mend> {
    const { statement, undo, ...outage } = actOn(shardOf(rows));
    await stack.mysqlReplica.admin.query(statement);
    payments.outage = outage;
    return () => {
      payments.outage = undefined;
      return stack.mysqlReplica.admin.query(undo);
    };
  },
});

export const COVERAGE_FAULTS: Record<string, Fault> = {
  'status is wrong': sinkMistakes({ status: "'cancelled'" }, DIFFERING_KEYS_PERCENT / 100),
  'tax is wrong': sinkMistakes({ tax: 'toDecimal64(0, 4)' }, 0.01),
  'orders stand under another shop': sinkMistakes({ shop: "'south'" }, SLICE_LIMIT),
  'roll-up puts payments under another shop': {
    pipeline: 'payments',
    hop: 'aggregate',
    losesNoRow: true,
    limit: SLICE_LIMIT,
    async make({ payments }, rows): Promise<void> {
      await payments.rewire({ outlet: "replaceOne(shop, 'north', 'south')" });
      await payments.trade(rows, 'north');
      await payments.rewire();
    },
  },
  'feed skips late refunds': { ...feedDrops('refunded'), dayOf: ({ orders }) => orders.earlierDay() },
  'Kafka engine drops late refunds': {
    ...sinkDrops('refunded'),
    dayOf: ({ orders }) => orders.earlierDay(),
    async make(shop, rows, date): Promise<void> {
      await sinkDrops('refunded').make(shop, rows, date);
      // The messages are today's, so today's inserts fall short too.
      shop.orders.truth
        .at(Date.now())
        .faults.push({ name: `refunds of ${date} dropped`, hop: 'sink', losesNoRow: true });
    },
  },
  'shard cannot be read': shardOutage(({ database, table }) => ({
    kind: 'unreadable',
    name: table,
    statement: `ALTER TABLE ${database}.${table} RENAME COLUMN amount TO gross`,
    undo: `ALTER TABLE ${database}.${table} RENAME COLUMN gross TO amount`,
  })),
  'source of two shards refuses the job': shardOutage(() => ({
    kind: 'unreadable',
    name: 'annex',
    statement: 'REVOKE SELECT ON annex.* FROM recon',
    undo: 'GRANT SELECT ON annex.* TO recon',
  })),
  'shard has gone': {
    ...shardOutage(({ database, table }) => ({
      kind: 'gone',
      name: table,
      statement: `RENAME TABLE ${database}.${table} TO ${database}.archived`,
      undo: `RENAME TABLE ${database}.archived TO ${database}.${table}`,
    })),
    // On its first night, the job knows of no shard that it could miss.
    dayOf({ payments }): string | undefined {
      const date = daysAfter(dateOf(Date.now()), -1);
      return payments.truth.on(daysAfter(date, -1)).entries.size > 0 ? date : undefined;
    },
  },
  'keys are in two shards': {
    pipeline: 'payments',
    hop: 'unknown',
    losesNoRow: true,
    limit: 0.01,
    async make({ stack, payments }, rows, date): Promise<void> {
      const { entries, copies } = payments.truth.on(date);
      copies.push(...[...entries.values()].slice(0, rows));
      await enterPayments(stack, copies, 1);
    },
  },
};
