import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { parseConfig } from '../../../lambda/config/parse.ts';
import { configJsonSchema } from '../../../local/json-schema/derive.ts';
import { DESCRIPTIONS } from '../../../local/json-schema/descriptions.ts';
import { parse, refusal, VALID, withKafka } from '../../support/config.ts';

const schema = JSON.parse(readFileSync('tieout.schema.json', 'utf8'));
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
const objections = (text) => (validate(parseYaml(text, { merge: true })) ? [] : validate.errors);

test('tieout.schema.json is current; `node --import tsx local/schema.ts` writes it', () => {
  expect(schema).toEqual(configJsonSchema());
});

test('the manual names every key', () => {
  const manual = readFileSync('docs/configuration.md', 'utf8');
  const keys = Object.keys(DESCRIPTIONS).map((path) => path.split('.').at(-1));
  expect(keys.filter((key) => !new RegExp(`[\`.]${key.replace('$', '\\$')}[\`.]`).test(manual))).toEqual([]);
});

test.each(['README.md', 'docs/configuration.md', 'docs/getting-started.md', 'tieout.yaml'])(
  'each whole configuration in %s is valid, to Tieout and to an editor',
  (file) => {
    const text = readFileSync(file, 'utf8');
    const blocks = file.endsWith('.md') ? [...text.matchAll(/```yaml\n(.*?)```/gs)].map(([, block]) => block) : [text];
    const examples = blocks.filter((block) => /^sources:.*^pipelines:/ms.test(block));
    expect(examples).not.toEqual([]);
    for (const example of examples) {
      expect(parseConfig(example, file).pipelines).not.toEqual([]);
      expect(objections(example)).toEqual([]);
    }
  },
);

test.each([
  VALID.replace('mysql', 'MySQL').replace('Asia/Shanghai', 'utc'),
  VALID.replace('5%', '0.05').replace('1%', '{ ratio: 1%, amount: 99.50, rows: 3, base: Gross }'),
  VALID.replace('${PASSWORD}', '1234').replace('price', '1').replace('order_id', '[a, b]'),
  `${VALID}    timingMargin: 0\n    allowEmpty: yes\n    sink: { timeout: 2 Minutes }\nconcurrency: 8\nreports: S3://b1/x`,
  withKafka('tls: true, sasl: { mechanism: PLAIN, username: a, password: b }', 'rowsPerMessage: 3, key: order.id'),
  withKafka('tls: { ca: ca.pem, verify: false }', 'rowsPerMessage: lines, budget: { bytes: 1GB }'),
  `${withKafka()}    partLog: [{ source: warehouse, tables: gmv }]`,
])('an editor accepts what Tieout accepts (%#)', (text) => {
  expect(parse(text).pipelines).toHaveLength(1);
  expect(objections(text)).toEqual([]);
});

test.each([
  VALID.replace('key:', 'kee:'),
  VALID.replace('mysql', 'oracle'),
  VALID.replace('type: mysql', 'type: kafka'),
  VALID.replace(/ +url: mysql.*\n/, ''),
  VALID.replace('Asia/Shanghai', 'CST'),
  VALID.replace('5%', '5'),
  VALID.replace('1%', '{ rows: -1 }'),
  VALID.replace('order_id', '[]'),
  VALID.replace('key: order_id', 'timeUnit: ns'),
  VALID.replace('key: order_id', 'amountScale: 19'),
  VALID.replace(/pipelines:.*/s, ''),
  `${VALID}    timingMargin: 30`,
  `${VALID}    allowEmpty: maybe`,
  `${VALID}concurrency: 0`,
  `${VALID}pager: me@example.com`,
  withKafka('tls: { verfy: false }'),
  withKafka('sasl: { user: a, password: b }'),
  withKafka('', 'rowsPerMessage: 0'),
])('an editor objects to what Tieout refuses (%#)', (text) => {
  expect(refusal(text)).toContain('accepted:');
  expect(objections(text)).not.toEqual([]);
});
