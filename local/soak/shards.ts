// The books of the payments: four tables, in two databases that the job reads as two sources.
import type { Stack } from './stack.ts';
import { amountOf, taxOf, utcOf } from './till.ts';
import type { Entry } from './truth.ts';

export interface Shard {
  database: string;
  table: string;
}

export interface Outage {
  kind: 'unreadable' | 'gone';
  /** The table or source that a report must name. */
  name: string;
}

export const SHARDS: Shard[] = ['shop', 'shop', 'annex', 'annex'].map((database, index) => ({
  database,
  table: `payments_${index}`,
}));

export const BOOKS_OF_PAYMENTS: string = [
  'CREATE DATABASE annex',
  'GRANT SELECT ON annex.* TO recon',
  ...SHARDS.map(
    ({ database, table }) => `CREATE TABLE ${database}.${table} (
      id CHAR(9) PRIMARY KEY, paid_at DATETIME(3) NOT NULL, amount DECIMAL(18, 2) NOT NULL, currency CHAR(3) NOT NULL,
      tax DECIMAL(18, 2) NOT NULL, shop VARCHAR(8) NOT NULL, KEY (paid_at))`,
  ),
].join(';');

export const shardOf = (number: number): Shard => SHARDS[number % SHARDS.length] as Shard;

/** The books and Kafka write an id with leading zeros, and ClickHouse as a number. */
export const idOf = ({ id }: Entry): string => String(id).padStart(9, '0');

const valuesOf = (one: Entry): string =>
  `('${idOf(one)}', '${utcOf(one)}', ${amountOf(one)}, '${one.currency}', ${taxOf(one)}, '${one.shop}')`;

/** Each in its own shard, or in the one that is `shift` places further on. */
export async function enterPayments({ mysql }: Stack, payments: Entry[], shift = 0): Promise<void> {
  const inserts = SHARDS.flatMap((shard) => {
    const values = payments.filter(({ id }) => shardOf(id + shift) === shard).map(valuesOf);
    return values.length > 0 ? [`INSERT INTO ${shard.database}.${shard.table} VALUES ${values}`] : [];
  });
  if (inserts.length > 0) await mysql.admin.query(['BEGIN', ...inserts, 'COMMIT'].join(';'));
}
