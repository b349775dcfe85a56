import { expect } from 'vitest';
import { parseConfig } from '../../lambda/config/parse.ts';

export const VALID = `timezone: Asia/Shanghai
sources:
  shop:
    type: mysql
    url: mysql://recon@127.0.0.1:3306/shop
    password: \${PASSWORD}
  warehouse: { type: clickhouse, url: "http://127.0.0.1:8123" }
pipelines:
  gmv:
    business: { source: shop, table: t_order, time: paid_at, amount: price }
    aggregate:
      source: warehouse
      table: gmv
      time: event_time
      amount: total
      key: order_id
    thresholds: { duplicates: 5%, deviation: 1% }
`;

export const parse = (text, options) => parseConfig(text, 'tieout.yaml', { variables: { PASSWORD: 'x' }, ...options });

export function refusal(text, options) {
  try {
    parse(text, options);
  } catch (error) {
    expect(error.name).toBe('ConfigError');
    return error.message;
  }
  throw new Error('the configuration was accepted');
}

/** VALID with a Kafka source and stage, each with these further keys. */
export const withKafka = (source = '', stage = '') =>
  `${VALID.replace('pipelines:', `  bus: { type: kafka, brokers: "b1:9092", ${source} }\npipelines:`)}    kafka: { source: bus, topics: orders, ${stage} }\n`;
