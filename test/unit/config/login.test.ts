import { expect, test } from 'vitest';
import { sourceSchema } from '../../../lambda/config/sources.ts';
import { parse, refusal, VALID, withKafka } from '../../support/config.ts';

const withTls = (tls) => VALID.replace('type: mysql', `type: mysql\n    tls: ${tls}`);

test.each([
  ['true', { verify: true }],
  ['Yes', { verify: true }],
  ['false', false],
  ['{ ca: ca.pem, verify: FALSE }', { ca: 'ca.pem', verify: false }],
  ['{ cert: a.pem, key: b.pem, serverName: db }', { cert: 'a.pem', key: 'b.pem', serverName: 'db', verify: true }],
])('tls: %s, also when parsed a second time', (written, tls) => {
  const { shop } = parse(withTls(written)).sources;
  expect(shop.tls).toEqual(tls);
  expect(sourceSchema.parse(shop)).toEqual(shop);
});

test('tls that is not mentioned is neither on nor off', () => {
  expect(parse(VALID).sources.shop).not.toHaveProperty('tls');
});

test('sasl takes username for user, and a mechanism in any case', () => {
  expect(parse(withKafka('sasl: { mechanism: SCRAM-SHA-512, username: me, password: x }')).sources.bus).toEqual({
    type: 'kafka',
    brokers: ['b1:9092'],
    sasl: { mechanism: 'scram-sha-512', user: 'me', password: 'x' },
  });
});

test('aws-iam implies TLS', () => {
  expect(parse(withKafka('sasl: { mechanism: aws-iam }')).sources.bus.tls).toEqual({ verify: true });
});

test('one variable may hold every broker, as MSK lists them', () => {
  expect(sourceSchema.parse({ type: 'kafka', brokers: ['b1:9098,b2:9098'] }).brokers).toEqual(['b1:9098', 'b2:9098']);
});

test.each([
  ['shop.tls: is empty; accepted: true, false, or a mapping', withTls('')],
  ['shop.tls.key: is missing, while cert is set', withTls('{ cert: a.pem }')],
  ['shop.tls.cert: is missing, while key is set', withTls('{ key: a.pem }')],
  ['line 5: sources.shop.tls.ca: CA is not set', withTls('{ ca: "${CA}" }')],
  ['shop.tls.key: is not valid; accepted: text, or ${VARIABLE}', withTls('{ cert: a, key: "${secret a}" }')],
  ['tls: is asked for, while the url starts with http://', VALID.replace('type: clickhouse,', '$& tls: true,')],
  ['tls: is off, while the url starts with https://', VALID.replace('url: "http:', 'tls: off, url: "https:')],
  [
    'tls: stands beside ssl parameters',
    withTls('true').replaceAll('mysql', 'postgres').replace('/shop', '/shop?sslmode=disable'),
  ],
  ['bus.sasl.password: is missing', withKafka('sasl: { mechanism: plain, user: me }')],
  ['bus.sasl.user: is missing', withKafka('sasl: { mechanism: plain, password: x }')],
  ['bus.sasl.password: SASL is not set', withKafka('sasl: { mechanism: plain, user: me, password: "${SASL}" }')],
  ['username: stands beside user', withKafka('sasl: { mechanism: plain, user: a, username: b, password: x }')],
  ['bus.sasl.user: is not used by aws-iam', withKafka('sasl: { mechanism: aws-iam, user: me }')],
  ['bus.tls: is off, while aws-iam needs it', withKafka('tls: false, sasl: { mechanism: aws-iam }')],
  ['region: is used only by aws-iam', withKafka('sasl: { mechanism: plain, user: a, password: b, region: us-east-1 }')],
  ['Did you mean scram-sha-512?', withKafka('sasl: { mechanism: SCRAM_SHA512, user: a, password: b }')],
])('refused: %s', (message, text) => {
  expect(refusal(text)).toContain(message);
});

test('tls contradicts an http:// url that a variable supplies', () => {
  const text = VALID.replace('url: "http://127.0.0.1:8123"', 'tls: true, url: "${URL}"');
  expect(refusal(text, { variables: { PASSWORD: '', URL: 'http://ch' } })).toContain('starts with http://');
});

test.each([
  withTls('-----BEGIN PRIVATE KEY----- hunter2'),
  withTls('{ key: hunter2 }'),
  withTls('{ cert: a, key: "${hunter2" }'),
  withTls('{ cert: a, privateKey: hunter2 }'),
  withTls('\n      key: -----BEGIN PRIVATE KEY-----\nhunter2\n'),
  withTls('\n      verify: true\n        hunter2'),
  withKafka('sasl: "me:hunter2"'),
  withKafka('sasl: [me, hunter2]'),
  withKafka('sasl: { mechanism: plain, user: me, password: a,hunter2 }'),
  withKafka('sasl: { mechanism: plain, user: me, password: a,hunter2!: b }'),
  withKafka('sasl: { mechanism: aws-iam, password: hunter2 }'),
  withKafka().replace('b1:9092', 'me:hunter2@b1:9092'),
  VALID.replace('mysql://recon@', 'postgres://recon:1?hunter2@').replace('mysql', 'postgres'),
  'PASSWORD=hunter2',
])('no message quotes a password or a private key (%#)', (text) => {
  expect(refusal(text)).not.toContain('hunter2');
});
