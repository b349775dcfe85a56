import { describe, expect, test } from 'vitest';
import { createTable, ENGINES, execute, INSTANT, reconcile, SOURCES } from '../support/world.ts';

const WALL_CLOCK = { mysql: 'DATETIME(6)', postgres: 'timestamp' };
const utc = (epochMs) => new Date(epochMs).toISOString().replace('T', ' ').replace('Z', '');

/** Four rows: just before the window, on its start, just before its end, and on its end. Only 10 + 100 is right. */
async function sumOfEdges(source, type, edges, { stage, config, options }) {
  const rows = edges.map((edge, index) => [edge, 10 ** index]);
  const business = { ...(await createTable(source, { at: type, amount: 'INT' }, rows)), amount: 'amount', ...stage };
  const aggregate = { source: 'clickhouse', query: 'SELECT now() AS at', time: 'at', amount: 1 };
  const { stages, errors } = await reconcile({ business, aggregate }, config, options);
  return errors[0]?.message ?? stages.business.amounts[0].amount;
}

describe.each([
  ['Asia/Shanghai', '2026-08-14', '2026-08-13T16:00:00Z', 24],
  ['America/New_York', '2026-03-08', '2026-03-08T05:00:00Z', 23],
  ['America/New_York', '2026-11-01', '2026-11-01T04:00:00Z', 25],
])('in %s on %s, which starts at %s and has %i hours', (timezone, date, start, hours) => {
  const [from, to] = [Date.parse(start), Date.parse(start) + hours * 3_600_000];
  const edges = (step) => [from - step, from, to - step, to];
  const wallEdges = (step) => [-step, 0, 86_400_000 - step, 86_400_000].map((offset) => utc(Date.parse(date) + offset));
  const day = { config: { timezone }, options: { scheduledAt: to + 2 * 3_600_000 } };

  test.each(ENGINES)('a column of instants in %s', async (source) => {
    expect(await sumOfEdges(source, INSTANT, edges(1).map(utc), day)).toBe('110');
  });

  test.each(['DateTime', "DateTime('Asia/Tokyo')", 'Nullable(DateTime)'])('a ClickHouse %s', async (type) => {
    expect(
      await sumOfEdges(
        'clickhouse',
        type,
        edges(1000).map((edge) => edge / 1000),
        day,
      ),
    ).toBe('110');
  });

  test.each(['mysql', 'postgres'])(
    "a zone-less column in %s, in the business's zone or in the source's",
    async (source) => {
      expect(await sumOfEdges(source, WALL_CLOCK, wallEdges(1), day)).toBe('110');
      const config = { timezone, sources: { [source]: { ...SOURCES[source], timezone: 'UTC' } } };
      expect(await sumOfEdges(source, WALL_CLOCK, edges(1).map(utc), { ...day, config })).toBe('110');
    },
  );

  test.each(ENGINES)('a date column in %s', async (source) => {
    expect(
      await sumOfEdges(
        source,
        'DATE',
        wallEdges(1).map((edge) => edge.slice(0, 10)),
        day,
      ),
    ).toBe('110');
  });

  test.each(ENGINES)('epoch numbers in %s', async (source) => {
    const units = { s: edges(1000).map((edge) => edge / 1000), ms: edges(1), us: edges(1).map((edge) => edge * 1000) };
    for (const [timeUnit, values] of Object.entries(units)) {
      expect(await sumOfEdges(source, 'BIGINT', values, { ...day, stage: { timeUnit } })).toBe('110');
    }
  });
});

describe.each(ENGINES)('%s', (source) => {
  const options = { from: '2026-08-14T09:00:00.250Z', to: '2026-08-14T12:30:00+02:00' };

  test('takes any two instants', async () => {
    const edges = ['09:00:00.249', '09:00:00.250', '10:29:59.999999', '10:30:00'].map((time) => `2026-08-14 ${time}`);
    expect(await sumOfEdges(source, INSTANT, edges, { options })).toBe('110');
  });

  test.each([
    ['DATE', {}, 'must start and end at midnight'],
    ['BIGINT', {}, 'set timeUnit'],
    ['VARCHAR(30)', {}, 'must be a date, a date-time'],
    ['DATE', { timeUnit: 's' }, 'remove timeUnit'],
  ])('refuses to guess at a %s with %j', async (type, stage, message) => {
    expect(await sumOfEdges(source, type, [], { stage, options })).toContain(message);
  });
});

test('on a 25-hour day, a time that MySQL derives is right with zone tables, and called out without', async () => {
  const [from, change, to] = ['2026-11-01T04:00Z', '2026-11-01T06:00Z', '2026-11-02T05:00Z'].map(
    (instant) => Date.parse(instant) / 1000,
  );
  await execute(
    'mysql',
    `REPLACE INTO mysql.time_zone VALUES (1, 'N');
     REPLACE INTO mysql.time_zone_name VALUES ('America/Toronto', 1);
     REPLACE INTO mysql.time_zone_transition_type VALUES (1, 0, -18000, 0, 'EST'), (1, 1, -14400, 1, 'EDT');
     REPLACE INTO mysql.time_zone_transition VALUES (1, ${change - 86_400 * 200}, 1), (1, ${change}, 0)`,
  );
  const table = await createTable('mysql', { at: 'BIGINT' }, [[from - 1], [from], [to - 1], [to]]);
  const pipeline = {
    business: { ...table, time: 'FROM_UNIXTIME(at)' },
    aggregate: await createTable('clickhouse', { at: 'DateTime' }, [[from], [to - 1]]),
  };
  const reportIn = (timezone) => reconcile(pipeline, { timezone }, { date: '2026-11-01' });
  expect((await reportIn('America/Toronto')).verdict).toBe('pass');
  expect((await reportIn('America/New_York')).checks.deviation.summary).toContain('may be an hour off');
});
