import { expect, test } from 'vitest';
import { fill } from '../../../lambda/config/placeholders.ts';
import { parse, refusal, VALID, withKafka } from '../../support/config.ts';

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
  expect(refusal(VALID, { pipeline: 'gvm' })).toBe('pipeline: got "gvm"; accepted: gmv. Did you mean gmv?');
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

test('a key with more or fewer parts than the one that it is compared with is refused', () => {
  const keyed = VALID.replace('amount: price', 'amount: price, key: [order_id, kind]');
  expect(refusal(keyed)).toContain('line 16: pipelines.gmv.aggregate.key: has 1 part, while that of business has 2');
  expect(parse(`${keyed}    raw: { table: e, key: [id, kind] }\n`).pipelines).toHaveLength(1);
  const rollUp = keyed.replace('      key: order_id\n', '');
  expect(refusal(`${rollUp}    raw: { table: e, key: id }\n`)).toContain('line 17: pipelines.gmv.raw.key: has 1 part');
  expect(parse(`${rollUp}    raw: { table: e, key: id, rowsPerBusinessRow: many }\n`).pipelines).toHaveLength(1);
  expect(refusal(withKafka('', 'key: [a, b]'))).toContain('kafka.key: has 2 parts, while that of raw has 1');
});

test.each([
  ['key', 'key'],
  ['key.id', 'key.id'],
  ['value.order.id', 'value.order.id'],
  ['order.id', 'value.order.id'],
  ['keys', 'value.keys'],
  ['订单号', 'value.订单号'],
])('the message field %s is %s', (written, field) => {
  expect(parse(withKafka('', `key: ${written}, countFrom: scan`)).pipelines[0].kafka.key).toEqual([field]);
});

test.each([
  ['key: id, countFrom: offsets', 'kafka.key: is in the messages, which countFrom: offsets never reads'],
  ['key: $.order.id', 'Did you mean value.order.id?'],
  ['key: value', 'Did you mean value.value?'],
  ['key: a..b', 'kafka.key: got "a..b"'],
  ['budget: { time: 300 }', 'budget.time: got "300"; accepted: a duration with its unit'],
  ['budget: { bytes: 10 }', 'budget.bytes: got "10"; accepted: a size with its unit'],
  ['rowsPerMessage: line', 'Did you mean lines?'],
])('a kafka stage with %s is refused', (stage, message) => {
  expect(refusal(withKafka('', stage))).toContain(message);
});

test('durations and sizes have defaults, and are read with their units', () => {
  const defaults = parse(withKafka());
  expect(defaults.concurrency).toBe(4);
  expect(defaults.pipelines[0]).toMatchObject({
    timingMargin: 3_600_000,
    sink: { timeout: 30_000, commitInterval: 60_000 },
    kafka: { budget: { timeMs: 300_000, bytes: 1e10 } },
  });
  const text = `${withKafka('', 'budget: { time: 2 Minutes, bytes: 1.5MiB }')}    timingMargin: 0
    sink: { timeout: 500ms, commitInterval: 1H }`;
  expect(parse(text).pipelines[0]).toMatchObject({
    timingMargin: 0,
    sink: { timeout: 500, commitInterval: 3_600_000 },
    kafka: { budget: { timeMs: 120_000, bytes: 1_572_864 } },
  });
});

test.each([
  [
    '    timingMargin: 25h',
    'timingMargin: got "25h"; accepted: a duration with its unit, such as 30s, 5m or 1h, up to 24h',
  ],
  ['    sink: { commitInterval: 0 }', 'sink.commitInterval: got "0"'],
  ['concurrency: 0', 'concurrency: got "0"; accepted: a whole number from 1 to 32'],
  ['concurrency: 33', 'concurrency: got "33"'],
])('%j is out of bounds', (line, message) => {
  expect(refusal(VALID + line)).toContain(message);
});
