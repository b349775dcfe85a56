// Which keys are the same key, and the rows that make a comparison less than certain.
import { describe, expect, test } from 'vitest';
import { BOOKS, itemise, listed, ordersIn } from '../support/compared.ts';
import { execute, INSTANT, NOON, nullable, uniqueName } from '../support/world.ts';

const UUID = '123e4567-e89b-12d3-a456-426614174000';
const OTHER_UUID = '123e4567-e89b-12d3-a456-426614174001';
/** An SQL expression, which the test's INSERT leaves unquoted. */
const sql = (text) => ({ toString: () => text });
const worthOne = (keys) => keys.map((key) => [key, 1]);

describe.each(BOOKS)('books in %s', (source) => {
  const compareKeys = async ([booksType, books], [heldType, held]) =>
    itemise({
      business: await ordersIn(source, worthOne(books), { id: booksType }),
      aggregate: await ordersIn('clickhouse', worthOne(held), { id: heldType }),
    });
  const compareRows = async (books, held, options) =>
    itemise({
      business: await ordersIn(source, books, options),
      aggregate: await ordersIn('clickhouse', held, options),
    });

  test('integers above 2^53 are told apart, and named in full', async () => {
    const type = { mysql: 'BIGINT UNSIGNED', postgres: 'numeric(20)' };
    const top = 2n ** 64n - 1n;
    const report = await compareKeys([type, [2n ** 53n, top, top - 1n]], ['UInt64', [2n ** 53n + 1n, top]]);
    expect(listed(report)).toEqual([
      'extra 9007199254740993 1',
      'missing 18446744073709551614 -1',
      'missing 9007199254740992 -1',
    ]);
  });

  test('a collation that ignores case and accents neither joins keys nor parts them', async () => {
    const loose = uniqueName();
    if (source === 'postgres')
      await execute(
        source,
        `CREATE COLLATION ${loose} (provider = icu, locale = 'und-u-ks-level1', deterministic = false)`,
      );
    const type = { mysql: 'VARCHAR(20) COLLATE utf8mb4_general_ci', postgres: `text COLLATE ${loose}` };
    const shared = ['a', 'A', 'á', 'a ', 'Z', '_', '', '订单', 'طلب', '😀', '😁', 'tab\there'];
    const report = await compareKeys([type, [...shared, 'ß', 'b']], ['String', [...shared.toReversed(), 'ss', 'B']]);
    expect(listed(report)).toEqual(['extra B 1', 'extra ss 1', 'missing b -1', 'missing ß -1']);
    expect(report.comparison.findings).toEqual([]);
  });

  test('the padding of a fixed-width type is no part of a key', async () => {
    const report = await compareKeys(['CHAR(8)', ['ab', 'cd']], ['FixedString(12)', ['ab', 'ce']]);
    expect(listed(report)).toEqual(['extra ce 1', 'missing cd -1']);
  });

  test('a number is the same key as its digits in text, but two texts must be equal', async () => {
    expect(listed(await compareKeys(['DECIMAL(10, 2)', [7, 70, 0]], ['String', ['007', '70', '0']]))).toEqual([]);
    expect(listed(await compareKeys(['VARCHAR(9)', ['7']], ['String', ['007']]))).toEqual([
      'extra 007 1',
      'missing 7 -1',
    ]);
  });

  test('a UUID is the same as text, as bytes and as its own type', async () => {
    const asBytes = (uuid) => sql(source === 'mysql' ? `UUID_TO_BIN('${uuid}')` : `uuid_send('${uuid}')`);
    const forms = [
      [{ mysql: 'CHAR(36)', postgres: 'uuid' }, (uuid) => uuid.toUpperCase()],
      [{ mysql: 'BINARY(16)', postgres: 'bytea' }, asBytes],
      ['CHAR(32)', (uuid) => uuid.replaceAll('-', '')],
    ];
    for (const [type, write] of forms) {
      const report = await compareKeys([type, [UUID, OTHER_UUID].map(write)], ['UUID', [UUID]]);
      expect(listed(report)).toEqual([`missing ${OTHER_UUID} -1`]);
    }
  });

  test('a time in a key is an instant, whatever its zone and precision', async () => {
    const held = ["DateTime('Asia/Shanghai')", ['2026-08-14 20:00:00']];
    const report = await compareKeys([INSTANT, [NOON, `${NOON}.000001`]], held);
    expect(listed(report)).toEqual(['missing 2026-08-14T12:00:00.000001Z -1']);
  });

  test('the parts of a composite key do not run together', async () => {
    const stage = async (engine, keys) => {
      const rows = keys.map(([id, part]) => [id, 1, NOON, part]);
      const table = await ordersIn(engine, rows, { id: 'VARCHAR(9)', more: { part: 'VARCHAR(9)' } });
      return { ...table, key: ['id', 'part'] };
    };
    const business = await stage(source, [
      ['1', '11'],
      ['a,b', 'c'],
      ['', 'x'],
      ['2', '22'],
    ]);
    const aggregate = await stage('clickhouse', [
      ['11', '1'],
      ['a', 'b,c'],
      ['x', ''],
      ['2', '22'],
    ]);
    const report = await itemise({ business, aggregate });
    expect(listed(report)).toEqual([
      'extra 11|1 1',
      'extra a|b,c 1',
      'extra x| 1',
      'missing 1|11 -1',
      'missing a,b|c -1',
      'missing |x -1',
    ]);
    expect(report.verdict).toBe('warn');
  });

  test('a NULL key is a finding even when both sides have it, and is not the text NULL', async () => {
    const id = nullable('VARCHAR(9)');
    const same = await compareRows(
      [
        [null, 5],
        ['a', 1],
      ],
      [
        [null, 5],
        ['a', 1],
      ],
      { id },
    );
    expect([same.checks.deviation.verdict, listed(same)]).toEqual(['warn', []]);
    expect(same.comparison.findings).toMatchObject(
      ['aggregate', 'business'].map((stage) => ({ id: 'null-key', stage, rows: 1 })),
    );
    expect(same.checks.deviation.summary).toContain('for example, key NULL at 2026-08-14T12:00:00Z');

    const { differences } = await compareRows(
      [[null, 5]],
      [
        ['NULL', 2],
        ['', 3],
      ],
      { id },
    );
    expect(differences.map(({ key }) => key[0]).sort()).toEqual(['', 'NULL', null]);
  });

  test('a NULL amount equals neither a missing row nor a zero', async () => {
    const report = await compareRows(
      [
        [1, null],
        [2, null],
        [3, 5],
      ],
      [
        [2, 0],
        [3, 5],
        [4, null],
      ],
    );
    expect(listed(report)).toEqual(['changed 2 0', 'extra 4 0', 'missing 1 0']);
    expect(report.differences.find(({ kind }) => kind === 'changed')).toMatchObject({
      business: { amount: null },
      warehouse: { amount: '0.00' },
    });
  });

  test('two sums that are NULL do not pass', async () => {
    const { checks, comparison } = await compareRows([[7, null]], [[7, null]]);
    expect(comparison.findings).toMatchObject(
      ['aggregate', 'business'].map((stage) => ({ id: 'null-amount', stage, rows: 1 })),
    );
    expect(checks.deviation.verdict).toBe('warn');
    expect(checks.deviation.summary).toContain(
      'In the books, the amount is missing (NULL) from 1 row; for example, key "7".',
    );
  });

  test('a row present once differs from the same row twice, even when the money is equal', async () => {
    const report = await compareRows(
      [
        [1, 0],
        [2, 10],
        [3, 5],
        [3, 5],
      ],
      [
        [1, 0],
        [1, 0],
        [2, 5],
        [2, 5],
        [3, 10],
      ],
    );
    expect(listed(report)).toEqual(['changed 3 0', 'duplicated 1 0', 'duplicated 2 0']);
  });

  test('a business key that is not unique is a finding, even when the warehouse has the same rows', async () => {
    const rows = [
      [1, 5],
      [8, 10],
      [8, 20],
    ];
    const { checks, comparison, differences } = await compareRows(rows, rows);
    expect([checks.deviation.verdict, differences]).toEqual(['warn', []]);
    expect(comparison.findings).toMatchObject([
      {
        id: 'business-key-not-unique',
        rows: 2,
        summary: expect.stringContaining('for example, key "8" is on 2 rows.'),
      },
    ]);
  });
});

test.each([
  ['latin1', 'café'],
  ['gbk', '订单'],
  ['utf16', '😀'],
])('a MySQL key in %s matches its UTF-8', async (charset, key) => {
  const business = await ordersIn('mysql', worthOne([key, `${key}2`]), { id: `VARCHAR(9) CHARACTER SET ${charset}` });
  const aggregate = await ordersIn('clickhouse', worthOne([key]), { id: 'String' });
  expect(listed(await itemise({ business, aggregate }))).toEqual([`missing ${key}2 -1`]);
});
