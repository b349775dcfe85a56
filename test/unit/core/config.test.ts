import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseConfig } from '../../../lambda/core/config/parse.ts';
import { fill } from '../../../lambda/core/config/placeholders.ts';

const VALID = `timezone: Asia/Shanghai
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

const parse = (text, options) => parseConfig(text, 'tieout.yaml', { variables: { PASSWORD: 'x' }, ...options });

function refusal(text, options) {
  try {
    parse(text, options);
  } catch (error) {
    expect(error.name).toBe('ConfigError');
    return error.message;
  }
  throw new Error('the configuration was accepted');
}

test.each([
  ['Asia/Shanghai', 'CST', 'line 1: timezone: got "CST"; accepted: UTC, or an IANA zone'],
  [
    'type: mysql',
    'type: oracle',
    'line 4: sources.shop.type: got "oracle"; accepted: a source whose type is mysql, postgres',
  ],
  ['mysql://', 'postgres://', 'line 5: sources.shop.url: is not valid; accepted: mysql://user@host'],
  ['3306/shop', '3306/shop?ssl-mode=VERIFY_CA', 'without parameters'],
  ['${PASSWORD}', '${UNSET}', 'line 6: sources.shop.password: UNSET is not set'],
  ['${PASSWORD}', '${secret prod}', 'line 6: sources.shop.password: is not valid; accepted: text, or ${VARIABLE}'],
  [
    'source: shop',
    'source: shpo',
    'line 10: pipelines.gmv.business.source: got "shpo"; accepted: the name of a source',
  ],
  [
    'source: warehouse',
    'source: shop',
    'line 12: pipelines.gmv.aggregate.source: got "shop"; accepted: the name of a source of type clickhouse (warehouse)',
  ],
  ['      time: event_time\n', '', 'line 11: pipelines.gmv.aggregate.time: is missing; accepted: a column'],
  [
    'key: order_id',
    'kee: order_id',
    'line 16: pipelines.gmv.aggregate.kee: is not a known key; accepted: source, table,',
  ],
  ['key: order_id', 'key: []', 'line 16: pipelines.gmv.aggregate.key: is empty'],
  ['key: order_id', 'key: [a, {b: c}]', 'line 16: pipelines.gmv.aggregate.key.1: got a mapping'],
  ['key: order_id', 'where:', 'line 16: pipelines.gmv.aggregate.where: is empty'],
  ['key: order_id', 'where: !cancelled AND paid', 'line 16: not valid YAML'],
  [
    'key: order_id',
    'version: v',
    'pipelines.gmv.aggregate.key: is missing; accepted: the key whose rows version orders',
  ],
  ['key: order_id', 'query: SELECT 1', 'line 16: pipelines.gmv.aggregate.query: stands beside table'],
  ['key: order_id', 'timeUnit: ns', 'line 16: pipelines.gmv.aggregate.timeUnit: got "ns"; accepted: s, ms, us'],
  ['key: order_id', 'currency: c', 'business.currency: is missing, while aggregate has one'],
  ['key: order_id', 'time: again', 'line 16: not valid YAML: a key is given twice'],
  ['      amount: total\n', '', 'pipelines.gmv.aggregate.amount: is missing, while business has one'],
  ['duplicates: 5%', 'duplicates: 5', 'line 17: pipelines.gmv.thresholds.duplicates: got "5"; accepted: a percentage'],
  ['deviation: 1%', 'deviation: { rows: -1 }', 'thresholds.deviation.rows: got "-1"; accepted: a whole number'],
  ['  gmv:', '  ../gmv:', 'line 9: pipelines.../gmv: cannot name a folder'],
  ['pipelines:', 'pipelines:\n  idle: {}', 'line 9: pipelines.idle: no check can run'],
  ['sources:', 'pager: me@example.com\nsources:', 'line 2: pager: got "me@example.com"; accepted: the ARN'],
  ['sources:', 'reports: gs://bucket\nsources:', 'line 2: reports: got "gs://bucket"; accepted: a folder, or s3://'],
])('%j written as %j is refused', (right, wrong, message) => {
  expect(refusal(VALID.replace(right, () => wrong))).toContain(message);
});

test.each([
  ['mysql://recon@', 'mysql://recon:hunter2#x@'],
  ['${PASSWORD}', '"hunter2'],
  ['mysql://recon@', 'mysql://recon:hunter2%x@'],
  ['type: clickhouse,', 'type: clickhouse, password:hunter2,'],
  ['type: clickhouse,', 'type: clickhouse, password: a,hunter2,'],
  ['${PASSWORD}', '*hunter2'],
  ['${PASSWORD}', '!hunter2'],
  ['password: ${PASSWORD}', 'pasword: hunter2'],
  ['{ type: clickhouse, url: "http://127.0.0.1:8123" }', 'http://me:hunter2@host'],
])('no message quotes a password (%j as %j)', (right, wrong) => {
  expect(refusal(VALID.replace(right, wrong))).not.toContain('hunter2');
});

test('a variable that fills a URL is validated too', () => {
  const text = VALID.replace('mysql://recon@127.0.0.1:3306/shop', '${URL}');
  expect(refusal(text, { variables: { PASSWORD: '', URL: 'db:3306' } })).toContain('line 5: sources.shop.url');
});

test('an unknown pipeline lists the known ones', () => {
  expect(refusal(VALID, { pipeline: 'gvm' })).toBe('pipeline: got "gvm"; accepted: gmv');
});

test('5% is 0.05, and ingestion takes the other two ratios', () => {
  const [{ thresholds }] = parse(VALID.replace('5%', '0.07').replace('1%', '{ ratio: 0.1%, amount: 10.50 }')).pipelines;
  expect(thresholds).toEqual({
    duplicates: { ratio: '0.07' },
    deviation: { ratio: '0.001', amount: '10.50' },
    ingestion: { short: '0.001', over: '0.07', minRows: 0 },
  });
});

test('a password of digits keeps its zeros', () => {
  expect(parse(VALID.replace('${PASSWORD}', '007')).sources.shop.password).toBe('007');
});

test('raw inherits from aggregate, but only source and time when it has other rows', () => {
  const withRaw = (raw) => parse(`${VALID}    raw: ${raw}\n`).pipelines[0];
  const { aggregate, raw } = parse(VALID).pipelines[0];
  expect(raw).toEqual(aggregate);
  expect(withRaw('{ table: gmv }').raw).toEqual(aggregate);
  expect(withRaw('{ key: [order_id, line] }').raw).toEqual({ ...aggregate, key: ['order_id', 'line'] });
  expect(withRaw('{ table: e }').raw).toEqual({
    source: 'warehouse',
    table: 'e',
    time: 'event_time',
  });
});

test('a filled value is escaped inside a URL login, and is never filled again', () => {
  const lookUp = () => 'p@ss/${X}';
  expect(fill('mysql://me:${A}@db/shop', lookUp)).toBe('mysql://me:p%40ss%2F%24%7BX%7D@db/shop');
  expect(fill('${secret:a#b}', lookUp)).toBe('p@ss/${X}');
});

test.each(['README.md', 'docs/configuration.md'])('the full example in %s is valid', (file) => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(file, 'utf8'));
  expect(parseConfig(example, file).pipelines[0].name).toBe('gmv');
});
