import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { readConfigFile } from '../../../lambda/config/file.ts';
import { parse, refusal, VALID } from '../../support/config.ts';

const folder = mkdtempSync(join(tmpdir(), 'tieout-config-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(content) {
  writeFileSync(join(folder, 'tieout.yml'), content);
  return readConfigFile(join(folder, 'tieout.yml'));
}

const utf16 = () => Buffer.from(`\ufeff${VALID}`, 'utf16le');

test.each(
  Object.entries({
    'a BOM': `\ufeff${VALID}`,
    CRLF: VALID.replaceAll('\n', '\r\n'),
    CR: VALID.replaceAll('\n', '\r'),
    'UTF-16': utf16(),
    'big-endian UTF-16': utf16().swap16(),
    'a replacement character in a comment': `# \ufffd\n${VALID}`,
    'a code fence': `\`\`\`yaml\n${VALID}\`\`\`\n`,
    'a no-break space in a comment': `# a\u00a0b\n${VALID}`,
    'JSON indented with tabs': JSON.stringify({ $schema: 'tieout.schema.json', ...parseYaml(VALID) }, null, '\t'),
    'ratios for percentages': VALID.replace('5%', '0.05').replace('1%', '1e-2'),
    'spaced and full-width percentages': VALID.replace('5%', '5 %').replace('1%', '1％'),
    'a list of one': VALID.replace('key: order_id', 'key: [order_id]'),
    'other letter cases': VALID.replace('mysql', 'MYSQL').replace('click', 'Click').replace('Asia/S', 'ASIA/s'),
    'full-width letters': VALID.replace('mysql', 'ｍｙｓｑｌ'),
    'a boolean as a word': `${VALID}    allowEmpty: No`,
  }),
)('%s changes nothing', (_, content) => {
  expect(parse(saved(content))).toEqual(parse(VALID));
});

test.each(['Asia/Kolkata', 'America/Argentina/Buenos_Aires', 'US/Eastern', 'Etc/GMT+8', 'Africa/Dar_es_Salaam', 'UTC'])(
  '%s in lower case gets its exact spelling',
  (zone) => {
    expect(parse(VALID.replace('Asia/Shanghai', zone.toLowerCase())).timezone).toBe(zone);
  },
);

test('names with commas between them are a list, and an expression is not', () => {
  const keyOf = (key) => parse(VALID.replace('order_id', key)).pipelines[0].aggregate.key;
  expect(keyOf('order_id, line')).toEqual(['order_id', 'line']);
  expect(keyOf('concat(a,b)')).toEqual(['concat(a,b)']);
});

test.each(['True', '1e3', '0x1F', 'p@ss:w/o%rd#$&', '密码'])('the password %s stays as typed', (password) => {
  expect(parse(VALID.replace('${PASSWORD}', () => password)).sources.shop.password).toBe(password);
});

test.each([
  ['timezone:', 'time_zone:', 'timezone'],
  ['timezone:', 'Timezone:', 'timezone'],
  ['thresholds:', 'treshold:', 'thresholds'],
  ['key:', 'filter:', 'where'],
  ['password:', 'username:', 'user'],
  ['type: mysql', 'type: postgresql', 'postgres'],
  ['type: mysql', 'type: mysql.', 'mysql'],
  ['source: shop', 'source: shpo', 'shop'],
  ['1%', '{ base: gros }', 'gross'],
  ['Asia/Shanghai', 'Asia/Shangai', 'Asia/Shanghai'],
  ['Asia/Shanghai', 'new york', 'America/New_York'],
  ['5%', '5', '5%'],
  ['5%', '"0,05"', '0.05'],
  ['5%', '{ rows: "1,000" }', '1000'],
])('%j written as %j suggests %s', (right, wrong, meant) => {
  expect(refusal(VALID.replace(right, wrong))).toContain(`Did you mean ${meant}?`);
});

test('nothing is suggested for a word like no other', () => {
  expect(refusal(VALID.replace('mysql', 'oracle'))).not.toContain('Did you mean');
});

test.each([
  ['line 4: not valid YAML: a tab is used to indent', VALID.replace('    type', '\ttype')],
  ['line 1: it holds a no-break or invisible space (U+00A0)', VALID.replace(': ', ':\u00a0')],
  ['line 16: it holds a no-break', VALID.replace('key: order_id', "where: city = 'New\u00a0York'")],
  ['line 13: not valid YAML: a full-width colon', VALID.replace('table: gmv', 'table：gmv')],
  ['quote a value that holds a comma', VALID.replace('amount: price', 'amount: round(price, 2)')],
  ['put a password that holds symbols in single quotes', VALID.replace('${PASSWORD}', '#abc')],
  ['the file is empty', '# nothing\n'],
  ['larger than 1 MB', `${VALID}#${'x'.repeat(1_000_000)}`],
  ['more than 16 levels deep', `a: ${'['.repeat(20)}${']'.repeat(20)}`],
  ['more than 16 levels deep', `a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`],
  ['an alias cannot be resolved', 'a: &a [*a]'],
  [
    'more than 200,000 values',
    Array.from({ length: 30 }, (_, n) => `k${n}: &k${n} [${n ? `*k${n - 1}, *k${n - 1}` : 1}]`).join('\n'),
  ],
])('refused: %s', (message, text) => {
  expect(refusal(text)).toContain(message);
});

test('hundreds of pipelines may share settings, and a fault in those is shown where it is written', () => {
  const copies = Array.from({ length: 300 }, (_, n) => `  copy${n}: { <<: *gmv, allowEmpty: true }`);
  const text = VALID.replace('  gmv:', '  gmv: &gmv') + copies.join('\n');
  expect(parse(text).pipelines).toHaveLength(301);
  const lines = refusal(text.replace('5%', '5')).split('\n');
  expect(lines[1]).toContain('line 17: pipelines.copy0.thresholds.duplicates: got "5"');
  expect(lines.slice(20)).toEqual(['… and 281 more']);
});

test('a file that is too large, in another encoding or under another name is refused by cause', () => {
  expect(() => saved('#'.repeat(1_000_001))).toThrow('larger than 1 MB');
  expect(() => saved(Buffer.from('where: Zürich', 'latin1'))).toThrow('save it as UTF-8');
  expect(() => saved(Buffer.from(VALID, 'utf16le'))).toThrow('save it as UTF-8');
  expect(() => saved(utf16().subarray(0, -1))).toThrow('save it as UTF-8');
  expect(() => saved(Buffer.from('\ufeffwhere: \ud800', 'utf16le'))).toThrow('save it as UTF-8');
  expect(() => readConfigFile(join(folder, 'tieout.yaml'))).toThrow(`did you mean --config ${folder}/tieout.yml?`);
  expect(() => readConfigFile(join(folder, 'other.yaml'))).toThrow('tieout init');
});
