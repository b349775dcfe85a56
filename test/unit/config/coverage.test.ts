import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../../lambda/model/limits.ts';
import { comparability, isSharded, sharesRows, sourcesOf } from '../../../lambda/model/pipeline.ts';
import { parse, refusal } from '../../support/config.ts';

const names = (count, stem = 'c') => Array.from({ length: count }, (_, index) => `${stem}${index}`);
const sums = (count) => `{ ${names(count).map((name) => `${name}: x`)} }`;

function file({ business = '', aggregate = '', raw, more = '', books, shown, sources = ['east', 'west'] }) {
  return `sources:
${sources.map((name) => `  ${name}: { type: mysql, url: "mysql://recon@127.0.0.1/${name}" }`).join('\n')}
  hot: { type: clickhouse, url: "http://127.0.0.1:8123" }
  cold: { type: clickhouse, url: "http://127.0.0.1:8124" }
pipelines:
  gmv:
    business: { ${books ?? 'source: east, table: t_order'}, time: at, amount: x, ${business} }
    aggregate: { ${shown ?? 'source: hot, table: gmv'}, time: at, amount: x, ${aggregate} }
    ${raw === undefined ? '' : `raw: { ${raw} }`}
    ${more}
`;
}

const pipelineOf = (parts) => parse(file(parts)).pipelines[0];
const refused = (parts) => refusal(file(parts)).replace(/^tieout\.yaml, line \d+: pipelines\.gmv\./gm, '');
const keyed = (columns) => `key: id${columns ? `, columns: ${columns}` : ''}`;
const rows = (more) => `table: events, amount: x, ${more}`;

describe('columns', () => {
  test.each([
    [{ business: keyed('[a, b]'), aggregate: keyed() }, /^aggregate.columns: is missing.*each of a, b, in that order$/],
    [{ business: keyed(), aggregate: keyed('a') }, /^business.columns: is missing, while aggregate has it/],
    [{ business: keyed('[a, b]'), aggregate: keyed('a') }, /^aggregate.columns: has 1 column, while business has 2/],
    [{ business: 'columns: a', aggregate: 'columns: a' }, /^business.columns: needs keys that are compared/],
    [{ business: keyed('a'), raw: rows(keyed()) }, /^raw.columns: is missing, while business has 1/],
    [{ business: keyed('a'), aggregate: 'columns: a', raw: rows(keyed()) }, /^aggregate.columns: needs keys/],
    [{ business: keyed('a'), aggregate: 'columns: a', raw: rows(keyed('a')) }, /^aggregate.columns: would not be/],
    [{ business: keyed('a'), aggregate: keyed('[a, b]'), raw: rows(keyed('a')) }, /^aggregate.columns: would not be/],
    [{ business: keyed('a'), aggregate: keyed('a'), raw: rows(keyed('[a, b]')) }, /^raw.columns: would not be/],
    [{ business: keyed('[]') }, /^business.columns: is empty/],
    [{ business: keyed('{ a: b }') }, /^business.columns: got a mapping/],
    [{ business: keyed('[a, ""]') }, /^business.columns.1: got ""/],
    [{ business: keyed('"*"') }, /^business.columns: got "\*".*name each/],
    [{ business: 'column: a' }, /^business.column: is not a known key.*Did you mean columns\?$/],
  ])('%j is refused', (parts, message) => {
    expect(refused(parts)).toMatch(message);
  });

  test.each([
    [{ aggregate: keyed('b') }, 'aggregate'],
    [{ aggregate: keyed('b'), raw: rows(keyed('b')) }, 'aggregate'],
    [{ raw: rows(keyed('b')) }, 'raw'],
    [{ aggregate: keyed(), raw: rows(keyed('b')) }, 'raw'],
  ])('%j pairs with the %s stage', (parts, against) => {
    expect(comparability(pipelineOf({ business: keyed('a'), ...parts }))).toEqual({ against });
  });

  test('names may stand in one text, and an expression keeps its commas', () => {
    const { business, aggregate } = pipelineOf({
      business: keyed('"status, 税"'),
      aggregate: keyed(`[status, "coalesce(tax, 0)"]`),
    });
    expect([business.columns, aggregate.columns]).toEqual([
      ['status', '税'],
      ['status', 'coalesce(tax, 0)'],
    ]);
  });
});

describe('measures', () => {
  const tax = 'measures: { tax: t }';

  test.each([
    [{ business: tax }, /^aggregate.measures.tax: is missing, while business has it/],
    [{ aggregate: tax }, /^business.measures.tax: is missing, while aggregate has it[^\n]*$/],
    [{ business: tax, aggregate: 'measures: { Tax: t }' }, /^business.measures.Tax: .*\naggregate.measures.tax: /],
    [{ business: tax, raw: rows(tax) }, /^aggregate.measures.tax: is missing/],
    [{ business: tax, aggregate: tax, raw: rows('measures: { fee: f }') }, /^business.measures.fee: .*while raw has/],
    [{ business: 'measures: { constructor: t }' }, /^aggregate.measures.constructor: is missing/],
    [{ business: 'measures: [tax]' }, /^business.measures: got a list.*such as \{ tax: tax_amount \}$/],
    [{ business: 'measures: {}' }, /^business.measures: .*at least one/],
    [{ business: 'measures: { tax: }' }, /^business.measures.tax: is empty/],
    [{ business: 'measures: { "": t }' }, /^business.measures: .*a name for each/],
  ])('%j is refused', (parts, message) => {
    expect(refused(parts)).toMatch(message);
  });

  test('they pair in any order', () => {
    const { aggregate } = pipelineOf({
      business: 'measures: { 税: a, fee: b }',
      aggregate: 'measures: { fee: c, 税: d }',
    });
    expect(aggregate.measures).toEqual({ 税: 'd', fee: 'c' });
  });
});

describe("a pipeline's own keys", () => {
  test.each([
    [
      'skip: duplicate',
      /^skip: got "duplicate"; accepted: deviation, duplicates, ingestion. Did you mean duplicates\?$/,
    ],
    ['skip: [ingestion, deviaton]', /^skip.1: got "deviaton".*Did you mean deviation\?$/],
    ['skip: deviation, dupicates', /^skip: .*Did you mean duplicates\?$/],
    ['skip: columns', /^skip: got "columns"; accepted: deviation, duplicates, ingestion$/],
    ['skip: [deviation, duplicates]', /^skip: leaves no check to run/],
    ['lookBack: 7', /^lookBack: got "7".*such as 7d/],
    ['lookBack: 36h', /^lookBack: got "36h"; accepted: whole days/],
    ['lookBack: -1d', /^lookBack: got "-1d"/],
    ['lookBack: off', /^lookBack: got "off".*0 turns it off$/],
    ['lookback: 7d', /^lookback: is not a known key.*Did you mean lookBack\?$/],
    ['thresholds: { differingKeys: 1% }', /^thresholds.differingKeys: has no keys to test/],
    ['thresholds: { differingKeys: 5 }', /^thresholds.differingKeys: got "5"/],
    ['thresholds: { differingKeys: {} }', /^thresholds.differingKeys: .*ratio or rows$/],
    ['thresholds: { deviation: { perSlice: 1% } }', /^thresholds.deviation.perSlice: has no slices to test/],
  ])('%s is refused', (more, message) => {
    expect(refused({ more })).toMatch(message);
  });

  test.each([
    ['', { lookBack: 7 }],
    ['lookBack: 0', { lookBack: 0 }],
    ['lookBack: 2 Weeks', { lookBack: 14 }],
    ['lookBack: 48h', { lookBack: 2 }],
    ['skip: Duplicates, INGESTION', { skip: ['duplicates', 'ingestion'] }],
    ['thresholds: { differingKeys: 0 }', { thresholds: { differingKeys: { ratio: '0' } } }],
    ['thresholds: { differingKeys: { rows: 10 } }', { thresholds: { differingKeys: { rows: 10 } } }],
    [
      'thresholds: { deviation: { perSlice: 2 % } }',
      { thresholds: { deviation: { ratio: '0.01', perSlice: '0.02' } } },
    ],
  ])('%j is read', (more, read) => {
    const both = 'key: id, breakdownBy: shop';
    expect(pipelineOf({ business: both, aggregate: both, more })).toMatchObject(read);
  });
});

describe('shards', () => {
  test.each([
    ['source: [east, east], table: t', /^business.source.1: names east again/],
    ['source: [east, wset], table: t', /^business.source.1: got "wset".*Did you mean west\?$/],
    ['source: "east, wset", table: t', /^business.source: .*Did you mean west\?$/],
    ['sources: [east, west], table: t', /^business.sources: is not a known key.*Did you mean source\?/],
    ['source: [], table: t', /^business.source: is empty/],
    ['source: east, tables: t_%, table: t', /^business.tables: stands beside table/],
    ['source: east, tables: t_%, query: q', /^business.tables: stands beside query/],
    ['source: east, tables: []', /^business.tables: is empty/],
    ['source: east, tables: t_*', /^business.tables: got "t_\*".*only % is a wildcard. Did you mean t_%\?$/],
    ['source: east, tables: "ds_${0..1}.t_$->{0..63}"', /^business.tables: .*Did you mean ds_%\.t_%\?$/],
    ['source: east, tables: [a, "t_[0-9]+"]', /^business.tables.1: .*Did you mean t_%\?$/],
    ['source: east, tables: east.shop.t_%', /^business.tables: .*accepted: a table or database.table/],
  ])('%s is refused', (books, message) => {
    expect(refused({ books })).toMatch(message);
  });

  test('each source of a list must be of a type that the stage takes', () => {
    expect(refused({ shown: 'source: [hot, east], table: t' })).toMatch(/^aggregate.source.1: .*of type clickhouse/);
  });

  test.each([
    ['source: [east], table: t', ['east'], undefined, false],
    ['source: "east, west", query: q', ['east', 'west'], undefined, true],
    ['source: east, tables: "t_%, shop_%.t"', ['east'], ['t_%', 'shop_%.t'], true],
    ['source: east, tables: "`a.b`.`t*_%`"', ['east'], ['`a.b`.`t*_%`'], true],
  ])('%s is read', (books, ...read) => {
    const { business } = pipelineOf({ books });
    expect([sourcesOf(business), business.tables, isSharded(business)]).toEqual(read);
  });

  test.each([
    [undefined, ['hot', 'cold'], ['gmv_%'], 'id', true],
    ['insertedAt: loaded', ['hot', 'cold'], ['gmv_%'], 'id', true],
    ['tables: gmv_%', ['hot', 'cold'], ['gmv_%'], 'id', true],
    ['source: cold', ['cold'], ['gmv_%'], 'id', false],
    ['table: events', ['hot', 'cold'], undefined, undefined, false],
    ['source: cold, table: events', ['cold'], undefined, undefined, false],
    ['tables: events_%', ['hot', 'cold'], ['events_%'], undefined, false],
  ])('raw: { %s } inherits from a sharded aggregate', (raw, ...read) => {
    const pipeline = pipelineOf({ shown: 'source: [hot, cold], tables: gmv_%', aggregate: 'key: id', raw });
    const { tables, key } = pipeline.raw;
    expect([sourcesOf(pipeline.raw), tables, key?.join(), sharesRows(pipeline)]).toEqual(read);
  });

  test('an aggregate inherits the shards of raw, unless it names rows of its own', () => {
    const raw = 'source: [hot, cold], tables: events_%, time: at';
    expect(pipelineOf({ raw, shown: 'where: paid' }).aggregate).toMatchObject({
      sources: ['hot', 'cold'],
      tables: ['events_%'],
    });
    expect(isSharded(pipelineOf({ raw }).aggregate)).toBe(false);
  });
});

test.each([
  [
    'business.columns',
    LIMITS.columns,
    (n) => ({ business: keyed(`[${names(n)}]`), aggregate: keyed(`[${names(n)}]`) }),
  ],
  [
    'business.measures',
    LIMITS.measures,
    (n) => ({ business: `measures: ${sums(n)}`, aggregate: `measures: ${sums(n)}` }),
  ],
  ['business.tables', LIMITS.shards, (n) => ({ books: `source: east, tables: [${names(n)}]` })],
  ['business.source', LIMITS.sources, (n) => ({ sources: names(n), books: `source: [${names(n)}], table: t` })],
  ['lookBack', LIMITS.lookBackDays, (n) => ({ more: `lookBack: ${n}d` })],
])('%s takes %i, and no more', (key, limit, parts) => {
  expect(pipelineOf(parts(limit)).name).toBe('gmv');
  expect(refused(parts(limit + 1))).toMatch(new RegExp(`^${key}: .*(at most|up to) ${limit.toLocaleString('en')}`));
});
