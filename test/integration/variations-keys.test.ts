// The way a key is written changes neither what is missing nor who is blamed for it.
import { describe, expect, test } from 'vitest';
import { toMessage } from '../../local/seed/kafka.ts';
import { makeOrders } from '../../local/seed/orders.ts';
import { BOOKS, compare, itemise, listed, ordersIn } from '../support/compared.ts';
import { causeIds, topicWith } from '../support/topics.ts';
import { createTable, DAY, INSTANT, NOON, partLogOf, reconcile, warehouse } from '../support/world.ts';

/** An SQL expression, which the test's INSERT leaves unquoted. */
const sql = (text) => ({ toString: () => text });
const bytesIn = (source, hex) => sql(source === 'postgres' ? `decode('${hex}', 'hex')` : `unhex('${hex}')`);
const dashed = (hex) => hex.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
const withoutZeros = (hex) => hex.replace(/(00)+$/, '');
const wallClock = (at) => at.replace('T', ' ').replace('Z', '');
const table = (source, id, orders, write = (order) => order.id) =>
  ordersIn(
    source,
    orders.map((order) => [write(order), order.amount, wallClock(order.at)]),
    { id },
  );
const keysIn = (source, id, keys) =>
  ordersIn(
    source,
    keys.map((key) => [key, 1]),
    { id },
  );
const topicOf = async (orders, keyOf, key = 'key') => ({
  ...(await topicWith(orders.map((order) => ({ ...toMessage(order), ...keyOf(order) })))),
  key,
});

const orders = makeOrders(600, DAY);
const delivered = orders.filter((_, index) => index % 20 !== 7);

describe('keys in Kafka are read as the comparison reads them', () => {
  const padded = ({ id }) => id.padStart(9, '0');
  const hexOf = ({ id }) => `fe${id.padStart(28, 'a')}00`;

  test.each([
    ['sink', orders],
    ['producer', delivered],
  ])('zero-padded ids that the %s lost', async (hop, sent) => {
    const aggregate = await warehouse([delivered]);
    const report = await reconcile({
      business: await table('mysql', 'VARCHAR(9)', orders, padded),
      kafka: await topicOf(sent, (order) => ({ key: padded(order) })),
      partLog: await partLogOf(aggregate),
      aggregate,
    });
    expect([report.diagnosis.hop, causeIds(report)]).toEqual([hop, [`${hop}-loss`]]);
    expect(JSON.stringify(report)).not.toMatch(/isNumber|controls/);
  });

  const uuid = ['UUID', (order) => dashed(hexOf(order))];
  const binary = ['BINARY(16)', (order) => bytesIn('mysql', hexOf(order))];
  const inShanghai = ({ at }) => new Date(Date.parse(at) + 8 * 3_600_000).toISOString().replace('Z', '+08:00');
  test.each([
    ['a UUID in capitals, without dashes', binary, uuid, (order) => hexOf(order).toUpperCase()],
    ['a UUID as bytes', ['CHAR(36)', uuid[1]], uuid, (order) => Buffer.from(hexOf(order), 'hex')],
    ['bytes without their last zeros', binary, uuid, (order) => Buffer.from(withoutZeros(hexOf(order)), 'hex')],
    ['text padded with spaces', ['CHAR(8)'], ['String'], ({ id }) => id.padEnd(8)],
    ['a decimal', ['DECIMAL(9, 2)'], ['UInt64'], ({ id }) => `${id}.00`],
    ['an instant', ...[0, 1].map(() => [INSTANT, ({ at }) => wallClock(at)]), inShanghai],
  ])('%s', async (_, [booksType, inBooks], [heldType, held], keyOf) => {
    const { stages } = await compare({
      business: await table('mysql', booksType, orders, inBooks),
      kafka: await topicOf(orders.toSpliced(7, 1), (order) => ({ key: keyOf(order) })),
      aggregate: await table('clickhouse', heldType, delivered, held),
    });
    expect(stages.kafka.lookup).toEqual({ sought: 30, found: 29 });
  });

  test('JSON integers above 2^53', async () => {
    const big = ({ id }) => String(2n ** 62n + BigInt(id));
    const { stages } = await compare({
      business: await table('mysql', 'BIGINT', orders, big),
      kafka: await topicOf(orders.toSpliced(7, 1), (order) => ({ value: `{"id":${big(order)}}` }), 'value.id'),
      aggregate: await table('clickhouse', 'UInt64', delivered, big),
    });
    expect(stages.kafka.lookup).toEqual({ sought: 30, found: 29 });
  });
});

describe('"not in Kafka" needs keys that are known to be there', () => {
  const UNREAD = expect.stringContaining('could not be read');
  const asLong = ({ id }) => ({ key: Buffer.from(BigInt(id).toString(16).padStart(16, '0'), 'hex') });
  const asText = () => ({});
  const lookUp = async (held, ...topic) =>
    (
      await compare({
        business: await table('mysql', 'BIGINT', orders),
        kafka: await topicOf(...topic),
        aggregate: await table('clickhouse', 'UInt64', held),
      })
    ).stages.kafka.lookup;

  test.each([1, 100])('eight-byte keys do not blame the producer for %i that the sink dropped', async (dropped) => {
    const day = makeOrders(2000, DAY);
    const aggregate = await warehouse([day.toSpliced(500, dropped)]);
    const report = await reconcile({
      business: await table('mysql', 'BIGINT', day),
      kafka: await topicOf(day, asLong),
      partLog: await partLogOf(aggregate),
      aggregate,
    });
    expect(report.stages.kafka.lookup).toEqual({ sought: dropped, found: 0, inconclusive: UNREAD });
    expect(report.diagnosis.hop).not.toBe('producer');
    expect(causeIds(report)).not.toContain('producer-loss');
  });

  test.each([
    ['most of the day', delivered, 300],
    ['the first three orders', orders.slice(0, 3), 10],
  ])('a wrong field of small numbers finds nothing, when the warehouse has %s', async (_, held, shops) => {
    const withShop = ({ id }) => ({ value: JSON.stringify({ shop: (Number(id) % shops) + 1 }) });
    expect(await lookUp(held, orders, withShop, 'value.shop')).toMatchObject({ found: 0, inconclusive: UNREAD });
  });

  test('a warehouse that lacks every key leaves the messages to vouch for themselves', async () => {
    expect(await lookUp([], orders, asText)).toEqual({ sought: 600, found: 600 });
    expect(await lookUp([], orders.slice(0, 200), asText)).toEqual({ sought: 600, found: 200 });
    expect(await lookUp([], [], asText)).toEqual({ sought: 600, found: 0 });
    expect(await lookUp([], orders, asLong)).toEqual({ sought: 600, found: 0, inconclusive: UNREAD });
  });

  test.each([3, 50])('a producer that sent only %i orders is still found out', async (count) => {
    const sent = orders.slice(0, count);
    expect(await lookUp(sent, sent, asText)).toEqual({ sought: 600 - count, found: 0 });
  });
});

const [UUID, LOST] = ['123e4567e89b12d3a456426614170000', '123e4567e89b12d3a456426614172000'];
const raw = (hex) => bytesIn('clickhouse', hex);
/** The warehouse lacks the last key. */
const differencesIn = (source) => async (type, keys, write, heldType, hold) =>
  listed(
    await itemise({
      business: await keysIn(source, type, keys.map(write)),
      aggregate: await keysIn('clickhouse', heldType, keys.slice(0, -1).map(hold)),
    }),
  );

describe.each(BOOKS)('bytes in %s', (source) => {
  const differences = differencesIn(source);
  const asBytes = (hex) => bytesIn(source, hex);

  describe.each([
    ['its own type', { mysql: 'CHAR(36)', postgres: 'uuid' }, dashed],
    ['bytes', { mysql: 'BINARY(16)', postgres: 'bytea' }, asBytes],
  ])('a UUID that ends in zeros, as %s', (_, type, write) => {
    test.each([
      ['UUID', dashed],
      ['FixedString(16)', raw],
      ['FixedString(36)', dashed],
      ['String', (hex) => dashed(hex).toUpperCase()],
    ])('equals a %s', async (...held) => {
      expect(await differences(type, [UUID, LOST], write, ...held)).toEqual([`missing ${dashed(LOST)} -1`]);
    });
  });

  test('hexadecimal text equals the bytes of a FixedString', async () => {
    const found = await differences('CHAR(8)', ['FE010000', 'fe012000', 'fe020000'], String, 'FixedString(4)', raw);
    expect(found).toEqual(['missing 0xfe020000 -1']);
  });

  test('bytes of no fixed width keep their last zeros', async () => {
    const type = { mysql: 'VARBINARY(9)', postgres: 'bytea' };
    expect(await differences(type, ['fe01', 'fe0100'], asBytes, 'String', raw)).toEqual(['missing 0xfe0100 -1']);
  });
});

describe('bytes of a known width', () => {
  const differences = differencesIn('mysql');

  test.each([
    ['BINARY(4)', 'String', (hex) => raw(withoutZeros(hex))],
    ['BINARY(4)', 'FixedString(4)', (hex) => raw(withoutZeros(hex))],
    ['BINARY(4)', 'FixedString(16)', raw],
    ['BINARY(4)', 'String', (hex) => hex.toUpperCase()],
    ['BINARY(4)', 'FixedString(8)', (hex) => hex],
    ['VARBINARY(4)', 'String', (hex) => hex],
  ])('%s equals a %s (%#)', async (type, ...held) => {
    const keys = ['fe010000', 'fe010001', '00000000', '31323334', 'fe020000'];
    expect(await differences(type, keys, raw, ...held)).toEqual(['missing 0xfe020000 -1']);
  });

  test('BINARY(16) equals what arrives without its last zeros', async () => {
    const keys = [UUID, '616263', LOST];
    for (const hold of [(hex) => raw(withoutZeros(hex)), (hex) => (hex === UUID ? withoutZeros(hex) : 'abc')])
      expect(await differences('BINARY(16)', keys, raw, 'String', hold)).toEqual([`missing ${dashed(LOST)} -1`]);
  });
});

describe('sides with no key in common', () => {
  const hexOf = ({ id }) => `fe${id.padStart(6, '0')}`;
  const base64 = (order) => Buffer.from(hexOf(order), 'hex').toString('base64');

  test('each gives its earliest key, and Kafka is not searched', async () => {
    const { comparison, stages } = await itemise({
      business: await table('postgres', 'bytea', orders, (order) => bytesIn('postgres', hexOf(order))),
      kafka: await topicOf(orders, (order) => ({ key: base64(order) })),
      aggregate: await table('clickhouse', 'String', orders, base64),
    });
    expect(comparison.noCommonKey).toEqual({ business: ['0xfe000001'], warehouse: ['/gAAAQ=='] });
    expect(stages.kafka.lookup).toBeUndefined();
  });

  test.each([
    ['a NULL on both is no common key', [null, 'a'], [null, 'b'], { business: ['a'], warehouse: ['b'] }],
    ['one common key is enough', ['a', 'c'], ['b', 'c'], undefined],
    ['an empty side is only empty', ['a'], [], undefined],
  ])('%s', async (_, books, held, expected) => {
    const { comparison } = await itemise({
      business: await keysIn('mysql', 'VARCHAR(9)', books),
      aggregate: await keysIn('clickhouse', 'Nullable(String)', held),
    });
    expect(comparison.noCommonKey).toEqual(expected);
  });
});

describe('times', () => {
  const later = (rows, minutes) =>
    rows.map((order) => ({ ...order, at: new Date(Date.parse(order.at) + minutes * 60_000).toISOString() }));
  const comparisonOf = async (books, held) =>
    (
      await itemise({
        business: await table('mysql', 'BIGINT', books),
        aggregate: await table('clickhouse', 'UInt64', held),
      })
    ).comparison;

  test('rows that cross midnight are a surplus, with its sign', async () => {
    const night = (at, ...ids) => ids.map((id) => ({ id, at, amount: '1.00' }));
    const [leaving, coming] = [
      night('2026-08-14T23:55:00Z', '701', '702', '703'),
      night('2026-08-13T23:55:00Z', '704'),
    ];
    const surplus = async (late, copies = late) =>
      (await comparisonOf([...orders, ...late], [...orders, ...later(copies, 10)])).timingSurplus;
    expect(await surplus(leaving)).toBe(-3);
    expect(await surplus([...leaving, ...coming])).toBe(-2);
    expect(await surplus(coming, [...coming, ...coming])).toBe(2);
    expect(await surplus([])).toBeUndefined();
  });

  test.each([480, -345])('a constant shift of %i minutes is measured on a sample', async (minutes) => {
    const day = makeOrders(3000, DAY);
    const { timeShift } = await comparisonOf(day, later(day, minutes + 1));
    expect(timeShift).toEqual({ minutes, keys: 1000, sampled: 1000 });
  });

  test('only the commonest shift counts', async () => {
    const shifted = (count) => [...later(orders.slice(0, count), 60), ...later(orders.slice(count), -1)];
    expect((await comparisonOf(orders, shifted(400))).timeShift).toEqual({ minutes: 60, keys: 400, sampled: 600 });
    expect((await comparisonOf(orders, shifted(300))).timeShift).toBeUndefined();
  });

  test('a date has no shift', async () => {
    const held = await createTable('clickhouse', { id: 'UInt64', amount: 'Int32', at: 'Date' }, [[1, 1, '2026-08-14']]);
    const business = await ordersIn('mysql', [[1, 1, NOON]]);
    const { comparison } = await itemise({ business, aggregate: { ...held, key: 'id', amount: 'amount' } });
    expect(comparison.timeShift).toBeUndefined();
  });
});
