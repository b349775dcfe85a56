import { describe, expect, test } from 'vitest';
import { BOOKS, compare, itemise, ordersIn } from '../support/compared.ts';
import { execute, NOON, SOURCES } from '../support/world.ts';

/** Orders of 10.00 whose further columns have the given types and values. */
async function withColumns(source, types, rows) {
  const more = Object.fromEntries(types.map((type, index) => [`c${index}`, type]));
  const orders = rows.map((values, index) => [index + 1, 10, NOON, ...values]);
  return { ...(await ordersIn(source, orders, { more })), columns: Object.keys(more) };
}

const shown = ({ differences }) =>
  differences
    .flatMap(({ key, columns = [] }) =>
      columns.map(({ name, business, warehouse }) => [key[0], name, business, warehouse]),
    )
    .sort();

const UUID = 'abcdef00-0000-4000-8000-000000000001';
const LONG = '長'.repeat(3000);
const BERLIN = "DateTime64(3, 'Europe/Berlin')";

/** MySQL's type, PostgreSQL's and ClickHouse's; a value as the books and ClickHouse write it; and another value. */
const PAIRS = [
  ['DECIMAL(18, 2)', 'numeric(18, 2)', 'Decimal(18, 4)', '-1.50', '-1.5000', '-1.5001'],
  [
    'DECIMAL(38, 2)',
    'money',
    'Decimal(38, 18)',
    '12345678901234.50',
    '12345678901234.5',
    '12345678901234.500000000000000001',
  ],
  ['BIGINT UNSIGNED', 'numeric', 'UInt64', '18446744073709551615', '18446744073709551615', '18446744073709551614'],
  ['INT', 'int', 'Decimal(9, 2)', '1200', '1200.00', '12'],
  ['BIT(1)', 'boolean', 'Bool', { mysql: 1, postgres: 't' }, 1, 0],
  ['FLOAT', 'real', 'Float32', 1234.567, 1234.567, 1234.568],
  ['DOUBLE', 'float8', 'Decimal(18, 8)', 1e-7, '0.0000001', '0.0000002'],
  ['VARCHAR(9)', 'text', "Enum8('paid' = 1, 'Paid' = 2)", 'paid', 'paid', 'Paid'],
  ["ENUM('paid', 'new')", 'char(9)', 'LowCardinality(String)', 'paid', 'paid', 'new'],
  ['VARCHAR(9)', 'text', 'FixedString(9)', 'paid', 'paid', 'pai'],
  ['CHAR(36)', 'uuid', 'UUID', UUID.toUpperCase(), UUID, UUID.replace(/1$/, '2')],
  ['TEXT', 'text', 'String', `${LONG}a`, `${LONG}a`, `${LONG}b`],
  ['TIMESTAMP(6)', 'timestamptz', BERLIN, '2026-08-14 10:00:00.25', '2026-08-14 12:00:00.25', '2026-08-14 10:00:00.25'],
  ['DATETIME', 'timestamp', BERLIN, '2026-08-14 10:00:00', '2026-08-14 12:00:00', '2026-08-14 12:00:00.001'],
  ['DATE', 'date', 'Date32', '2026-08-14', '2026-08-14', '2026-08-15'],
];

describe.each(BOOKS)('with the books in %s', (source) => {
  test('the same value in two types is the same, and the nearest other value is not', async () => {
    const own = PAIRS.map((pair) => pair[3][source] ?? pair[3]);
    const [same, other] = [4, 5].map((place) => PAIRS.map((pair) => pair[place]));
    const business = await withColumns(
      source,
      PAIRS.map((pair) => pair[BOOKS.indexOf(source)]),
      [own, own],
    );
    const aggregate = await withColumns(
      'clickhouse',
      PAIRS.map((pair) => pair[2]),
      [same, other],
    );
    const report = await itemise({ business, aggregate });
    expect(report.comparison.columns).toEqual(business.columns.map((name) => ({ name, keys: 1 })));
    expect(report.differences).toMatchObject([{ kind: 'changed', key: ['2'], effect: '0.00' }]);
    expect(report.comparison.keysDifferingOnlyInColumns).toBe(1);
    expect(report.verdict).toBe('warn');
    expect(shown(report)).toEqual(
      expect.arrayContaining([
        ['2', 'c0', '-1.5', '-1.5001'],
        ['2', 'c7', 'paid', 'Paid'],
        ['2', 'c12', '2026-08-14T10:00:00.250Z', '2026-08-14T08:00:00.250Z'],
      ]),
    );
  });

  test('NULL is neither an empty string, nor zero, nor 1970', async () => {
    const [nulls, blanks] = [
      [null, null, null],
      ['', 0, '1970-01-01 00:00:00'],
    ];
    const types = ['VARCHAR(9)', 'INT', source === 'mysql' ? 'DATETIME' : 'timestamp'];
    const inClickHouse = ['LowCardinality(Nullable(String))', 'Nullable(Int32)', "Nullable(DateTime('UTC'))"];
    const report = await itemise({
      business: await withColumns(source, types, [nulls, nulls, blanks]),
      aggregate: await withColumns('clickhouse', inClickHouse, [nulls, blanks, blanks]),
    });
    expect(shown(report)).toEqual([
      ['2', 'c0', null, ''],
      ['2', 'c1', null, '0'],
      ['2', 'c2', null, '1970-01-01T00:00:00Z'],
    ]);
  });
});

test('a time without a zone is the same as either instant of the hour that repeats', async () => {
  const report = await itemise(
    {
      business: await withColumns('mysql', ['DATETIME'], Array(3).fill(['2025-10-26 02:30:00'])),
      aggregate: await withColumns(
        'clickhouse',
        ["DateTime('UTC')"],
        [0, 1, 2].map((hour) => [`2025-10-26 0${hour}:30:00`]),
      ),
    },
    { sources: { mysql: { ...SOURCES.mysql, timezone: 'Europe/Berlin' } } },
  );
  expect(report.differences.map(({ key }) => key)).toEqual([['3']]);
});

test('only the newest version is compared, and a key that is missing or merely repeated differs in no column', async () => {
  const more = { status: 'VARCHAR(9)' };
  const business = await ordersIn(
    'mysql',
    [1, 2, 3, 4].map((id) => [id, 10, NOON, 'paid']),
    { more },
  );
  const versions = [
    [1, 10, NOON, 'new', 1],
    [1, 10, NOON, 'paid', 2],
    [2, 11, NOON, 'new', 1],
    [3, 10, NOON, 'paid', 1],
    [3, 10, NOON, 'paid', 1],
  ];
  const table = await ordersIn('clickhouse', versions, { more: { ...more, v: 'INT' } });
  const pipeline = (settings) => ({
    business: { ...business, columns: 'UPPER(status)' },
    aggregate: { ...table, columns: 'upper(status)', ...settings },
  });
  const newest = await itemise(pipeline({ version: 'v' }));
  expect(shown(newest)).toEqual([['2', 'UPPER(status)', 'PAID', 'NEW']]);
  expect(newest.comparison).toMatchObject({ differingKeys: 2, keysDifferingOnlyInColumns: 0 });
  expect(shown(await itemise(pipeline({}))).map(([key]) => key)).toEqual(['1', '2']);
});

test('the most columns, each too long to keep, are still told apart by their last letter', async () => {
  const columns = Array.from({ length: 200 }, (_, index) => `concat(c0, '${index}')`);
  const report = await itemise({
    business: { ...(await withColumns('mysql', ['TEXT'], [[LONG], [`${LONG}a`]])), columns },
    aggregate: { ...(await withColumns('clickhouse', ['String'], [[LONG], [`${LONG}b`]])), columns },
  });
  expect(report.comparison.columns.map(({ keys }) => keys)).toEqual(Array(200).fill(1));
  expect(report.differences[0].columns[199].business).toMatch(/^長+… #[\da-f]{32}$/);
});

test.each([
  ['DateTime', NOON],
  ['Int32', 1],
  ['Array(String)', '[]'],
])('a text beside a %s is an error that names the key, and the totals are still judged', async (type, value) => {
  const report = await compare({
    business: await withColumns('mysql', ['VARCHAR(9)'], [['paid'], ['paid']]),
    aggregate: await withColumns('clickhouse', [type], [[value]]),
  });
  expect(report.errors).toHaveLength(1);
  expect(report.errors[0].message).toContain(
    `columns cannot be compared: c0 is VARCHAR in business, and c0 is ${type}`,
  );
  expect(report.checks.deviation).toMatchObject({ verdict: 'fail', value: '-0.5' });
});

test('an infinite date, the year 1 and a day that no calendar has are taken for no other', async () => {
  const business = await withColumns(
    'postgres',
    ['timestamp', 'date'],
    [
      ['2000-01-01', 'infinity'],
      ['0001-01-01', null],
    ],
  );
  const aggregate = await withColumns(
    'clickhouse',
    ["DateTime64(3, 'UTC')", 'Nullable(Date)'],
    [
      ['2000-01-01', null],
      ['1901-01-01', null],
    ],
  );
  expect(shown(await itemise({ business, aggregate }))).toEqual([
    ['1', 'c1', 'infinity', null],
    ['2', 'c0', '0001-01-01T00:00:00Z', '1901-01-01T00:00:00Z'],
  ]);

  const march = await withColumns('mysql', ['DATETIME'], [['2024-02-29'], ['2024-02-29']]);
  await execute(
    'mysql',
    `SET @mode = @@sql_mode, sql_mode = ''; UPDATE ${march.table} SET c0 = '2024-03-00' WHERE id = 2; SET sql_mode = @mode`,
  );
  const leapDays = await withColumns('clickhouse', ["DateTime('UTC')"], [['2024-02-29'], ['2024-02-29']]);
  expect(shown(await itemise({ business: march, aggregate: leapDays }))).toEqual([
    ['2', 'c0', 'a day that no calendar has', '2024-02-29T00:00:00Z'],
  ]);
});
