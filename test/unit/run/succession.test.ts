import { describe, expect, test } from 'vitest';
import { gatherEarlier } from '../../../lambda/gather/earlier.ts';
import { windowOf } from '../../../lambda/model/window.ts';
import { definitionsOf, succeed } from '../../../lambda/run/succession.ts';
import { lifeMsOf } from '../../../lambda/sources/clickhouse/ttl.ts';
import { failedBefore } from '../../../lambda/verdict/measure/earlier.ts';
import { inserts, KAFKA_STAGES, merges, pipelineWith, reportOf, table, topic } from '../../support/evidence.ts';

const keyed = { source: 'db', table: 't', time: 'at', amount: 'amount', key: 'id' };
const SETTINGS = { ...KAFKA_STAGES, aggregate: keyed };
const night = (day) => `2026-08-${day}T02:00:00Z`;
const rows = (count = 100, amount = '5000.00', more = {}) =>
  table(count, amount, { engine: 'MergeTree', repeatedRows: 0, ...more });
const EXPIRED = inserts(0, [{ code: 'log-starts-late', from: night(16) }]);

/** The day as a run on that night finds it, set against the earlier report if there is one. */
function rerun(earlier, day, { settings, recalled = [], errors = [], merged, pressure, ...changed } = {}) {
  const pipeline = pipelineWith({ ...SETTINGS, ...settings });
  const whole = { business: table(100, '5000.00'), kafka: topic(100), partLog: inserts(100) };
  const stages = { ...whole, raw: rows(), aggregate: rows(), ...changed };
  const stamp = { generatedAt: night(day), definitions: definitionsOf(pipeline) };
  const report = { ...reportOf({ pipeline, stages, errors, merges: merged, pressure }), ...stamp };
  return earlier ? succeed(earlier, report, { pipeline, totals: stages, recalled }) : { report };
}
const first = (changed) => rerun(undefined, 15, changed).report;
const both = (amount) => ({ business: table(100, amount), raw: rows(100, amount), aggregate: rows(100, amount) });

describe('what moved', () => {
  const figuresOf = (before, after) => rerun(first(before), 16, after).report.moved?.[0].figures;
  const taxed = (amount) => table(100, '5000.00', { measures: [{ name: 'tax', ...table(0, { EUR: amount }) }] });

  test.each([
    ['the same sum with more places', {}, { aggregate: rows(100, '5000.0000') }],
    ['fewer rows in a table that sums', {}, { aggregate: rows(3, '5000.00', { engine: 'SummingMergeTree' }) }],
    ['fewer rows from a query', {}, { aggregate: table(3, '5000.00') }],
    ['a measure that is new', {}, { business: taxed('1') }],
    ['a stale figure', { business: table(9, '1.00', { stale: { replicas: [{ state: 'behind' }] } }) }, {}],
  ])('%s is no move', (_, before, after) => expect(figuresOf(before, after)).toBeUndefined());

  test.each([
    ['rows that net to zero', {}, { aggregate: rows(98) }, [{ stage: 'aggregate', figure: 'rows', present: '98' }]],
    [
      'a measure',
      { business: taxed('7.00') },
      { business: taxed('6.00') },
      [{ figure: 'measure', measure: 'tax', currency: 'EUR', earlier: '7.00', present: '6.00' }],
    ],
    [
      'money that changed its currency',
      { business: table(100, { EUR: '5.00' }) },
      { business: table(100, { USD: '5.00' }) },
      [
        { currency: 'EUR', present: '0' },
        { currency: 'USD', earlier: '0' },
      ],
    ],
  ])('%s has moved', (_, before, after, figures) => expect(figuresOf(before, after)).toMatchObject(figures));

  test('earlier moves are kept, and told newest first', () => {
    const second = rerun(first(), 16, both('4000.00')).report;
    const { moved, notes } = rerun(rerun(second, 17, both('4000.00')).report, 18, both('3000.00')).report;
    expect(moved.map(({ after, before }) => [after, before])).toEqual([[15, 16].map(night), [17, 18].map(night)]);
    expect(notes).toEqual([expect.stringContaining('4,000.00 to 3,000.00'), expect.stringContaining('to 4,000.00')]);
  });

  test('figures under other settings are not said to have moved', () => {
    const settings = { business: { ...keyed, key: undefined, where: 'paid' } };
    const { moved, notes } = rerun(first(), 16, { settings, business: table(100, '4999.00') }).report;
    expect([moved, notes]).toEqual([undefined, [expect.stringContaining('so does the configuration')]]);
  });

  test('a report of other hours gives nothing to the new one', () => {
    const earlier = { ...first(), window: { from: '2026-08-13T16:00:00Z', to: '2026-08-14T16:00:00Z' } };
    const { moved, verdict } = rerun(earlier, 16, { ...both('1.00'), partLog: EXPIRED }).report;
    expect([moved, verdict]).toEqual([undefined, 'warn']);
  });
});

describe('what is carried over', () => {
  const collapsing = (count = 100, more = {}) => rows(count, '5000.00', { collapsesRows: true, ...more });
  const logsGone = { unknown: { code: 'logs-unread', failure: 'gone' }, statements: [] };

  test.each([
    ['expired inserts', {}, { partLog: EXPIRED }, 'ingestion'],
    ['logs that are empty on both sides', {}, { partLog: inserts(0), kafka: topic(0) }, 'ingestion'],
    [
      'expired merges',
      { raw: collapsing(), merged: merges(100, 0) },
      { raw: collapsing(), merged: logsGone },
      'duplicates',
    ],
    ['expired raw rows', {}, { raw: rows(0, '0') }, 'duplicates'],
  ])('%s leave a pass a pass, night after night', (_, before, after, name) => {
    expect(first(after).verdict).not.toBe('pass');
    const { report } = rerun(rerun(first(before), 16, after).report, 17, after);
    expect(report.verdict).toBe('pass');
    expect(report.coverage).toContain(`Carried over from an earlier report: ${name}.`);
    expect(report.carriedOver[0]).toEqual({ kind: 'check', name, from: night(15) });
    expect(report.notes).toEqual([expect.stringContaining('from the report of 2026-08-15 02:00:00 (UTC)')]);
  });

  test.each([
    ['other thresholds', { partLog: EXPIRED, settings: { thresholds: { deviation: '0.1%' } } }],
    ['new repeats', { raw: collapsing(102, { repeatedRows: 2 }), merged: logsGone }],
    ['a stale replica', { raw: rows(0, '0', { stale: { replicas: [{ state: 'behind' }] } }) }],
    ['a log that cannot be read', { partLog: undefined, errors: [{ stage: 'partLog', source: 'db', message: 'no' }] }],
    ['tables that are empty', { business: table(0, '0'), raw: rows(0, '0'), aggregate: rows(0, '0') }],
  ])('no pass is carried over %s', (_, after) => {
    const { verdict, carriedOver } = rerun(first(), 16, after).report;
    expect([verdict === 'pass', carriedOver]).toEqual([false, undefined]);
  });

  test('a fail stands as it is until the totals move, and is then carried over', () => {
    const failed = first({ partLog: inserts(50) });
    expect(rerun(failed, 16, { partLog: EXPIRED }).stands).toContain('ingestion check could not be decided');
    expect(rerun(failed, 16, { partLog: EXPIRED, ...both('4000.00') })).toEqual({
      report: expect.objectContaining({ verdict: 'fail', causes: failed.causes, moved: [expect.anything()] }),
    });
  });

  test('an early warning outlives its log', () => {
    const ids = ['insert-latency', 'delayed-inserts', 'rejected-inserts', 'keeper-requests', 'replication-queue'];
    const server = (reading) => [Object.fromEntries(ids.map((id) => [id, { ...reading, statements: [] }]))];
    const warned = first({ pressure: server({ value: 2, log: 'query_log' }) });
    const { report } = rerun(warned, 16, { pressure: server({ missing: { code: 'no-entries', log: 'query_log' } }) });
    expect([report.verdict, report.carriedOver.map(({ name }) => name)]).toEqual(['warn', ids.slice(1, 3)]);
  });

  test("Kafka's recalled count is dated", () => {
    const { carriedOver } = rerun(first(), 16, { recalled: ['kafka'] }).report;
    expect(carriedOver).toEqual([{ kind: 'stage', name: 'kafka', from: night(15) }]);
  });
});

describe('a day that fails by ingestion alone', () => {
  const short = { partLog: inserts(50) };
  const stale = { ...short, business: table(100, '5000.00', { stale: { replicas: [{ state: 'behind' }] } }) };
  async function isRepairable(report) {
    const window = windowOf(report.date, report.window.timezone);
    const { own } = await gatherEarlier({ window, storedReport: async () => report });
    expect(own).toHaveProperty('checks');
    return failedBefore(own);
  }

  test('is not made repairable by a recheck that decides nothing', async () => {
    const { report, stands } = rerun(first(short), 16, stale);
    expect([stands, report.verdict, report.checks.deviation.undecided]).toEqual([undefined, 'fail', true]);
    expect(await isRepairable(report)).toBe(false);
  });

  test.each(['4999.00', '2500.00'])('and whose dashboard showed %s stays repairable through one', async (amount) => {
    const earlier = first({ ...short, aggregate: rows(100, amount) });
    expect(rerun(earlier, 16, { ...stale, aggregate: rows(100, amount) }).stands).toContain('deviation check');
    expect(await isRepairable(earlier)).toBe(true);
  });
});

test.each([
  ['MergeTree ORDER BY id SETTINGS index_granularity = 8192', Infinity],
  ['MergeTree ORDER BY id TTL toDateTime(at) + toIntervalDay(3) SETTINGS index_granularity = 8192', 72],
  ["MergeTree ORDER BY id TTL at + toIntervalHour(1) TO VOLUME 'cold', at + toIntervalWeek(1)", 168],
  ['MergeTree ORDER BY id TTL at + toIntervalHour(1) RECOMPRESS CODEC(ZSTD(1))', Infinity],
  ['MergeTree ORDER BY id TTL expires_at', Infinity],
  ['MergeTree ORDER BY id TTL deleted_at + toIntervalDay(1)', Infinity],
  ['MergeTree ORDER BY id TTL at + toIntervalDay(1) WHERE amount < 0, at + toIntervalDay(2)', 48],
  ['MergeTree ORDER BY id TTL at + toIntervalDay(1) WHERE seen < at + toIntervalDay(1)', Infinity],
  ['MergeTree ORDER BY id TTL at + toIntervalDay(1) GROUP BY id SET amount = sum(amount)', Infinity],
])('the rows of %s live %d hours', (definition, hours) => expect(lifeMsOf(definition, 'at') / 3_600_000).toBe(hours));

describe('shards that have gone', () => {
  const books = (...counts) => {
    const all = counts.reduce((sum, count) => sum + count);
    const shards = counts.map((count, index) => ({
      source: 'db',
      table: `t_${index}`,
      rows: count,
      amounts: table(count, `${count * 50}.00`).amounts,
    }));
    return { business: table(all, `${all * 50}.00`, { shards }) };
  };
  const copied = (rows) => ({ comparison: { findings: [{ id: 'key-in-two-shards', stage: 'business', rows }] } });

  test.each([
    ['with their rows', [100, 50], [100], {}, true],
    ['with their rows, beside a late one', [99, 50], [100], {}, true],
    ['into another, beside a deletion', [50, 51], [100], {}, false],
    ['with two copies of the rest', [100, 100, 100], [100], copied(300), false],
    ['with their rows, a few of them copies', [100, 50], [100], copied(4), true],
  ])('%s', (_, before, after, more, stands) =>
    expect(rerun({ ...first(books(...before)), ...more }, 16, books(...after)).stands !== undefined).toBe(stands),
  );

  const warehouse = (count, amount = `${count * 50}.00`) => ({
    raw: rows(count, amount),
    aggregate: rows(count, amount),
  });
  const withAmounts = ({ business }, amounts) => ({ business: { ...business, amounts: table(0, amounts).amounts } });
  const [whole, rest] = [books(997, 3), books(997)];

  test.each([
    ['hide no deletion in the books', { ...books(850), ...warehouse(1000) }],
    ['hide no refund in the books', { ...withAmounts(rest, '42000.00'), ...warehouse(1000) }],
    ['hide no loss in the warehouse', { ...rest, ...warehouse(500) }],
  ])('and were small %s', (_, after) => {
    const earlier = first({ ...whole, ...warehouse(1000) });
    expect(earlier.verdict).toBe('pass');
    expect(rerun(earlier, 16, after)).toEqual({ report: expect.objectContaining({ verdict: 'fail' }) });
  });

  function withCostlyShard(amounts, ofShard) {
    const { business } = withAmounts(whole, amounts);
    return {
      business: { ...business, shards: business.shards.with(1, { ...business.shards[1], ...table(3, ofShard) }) },
    };
  }

  test.each([
    ['all of a currency', { EUR: '49850.00', JPY: '90000' }, { JPY: '90000' }],
    ['the largest orders', { EUR: '57350.00' }, { EUR: '7500.00' }],
  ])('and were small leave a pass standing, although they held %s', (_, amounts, ofShard) => {
    const earlier = first({ ...withCostlyShard(amounts, ofShard), ...warehouse(1000, amounts) });
    const after = { ...withAmounts(rest, { EUR: '49850.00' }), ...warehouse(1000, amounts) };
    expect([earlier.verdict, rerun(earlier, 16, after).stands]).toEqual(['pass', expect.stringContaining('t_1 of db')]);
  });

  test('with the few rows that had failed the day prove no repair, whatever else has moved', () => {
    const earlier = first({ ...withCostlyShard('54850.00', '5000.00'), ...warehouse(997) });
    const { report, stands } = rerun(earlier, 16, { ...withAmounts(rest, '30000.00'), ...warehouse(997, '30000.00') });
    expect([earlier.verdict, report.verdict, stands]).toEqual(['fail', 'pass', expect.stringContaining('t_1 of db')]);
  });

  test.each([
    ['a quarter of the day keep a fail', 750, true],
    ['no more than the limit allows let a repair count', 995, false],
  ])('into another, but for %s', (_, left, stands) => {
    const earlier = first({ ...books(500, 250, 250), ...warehouse(750) });
    const { report, ...succeeded } = rerun(earlier, 16, { ...books(left), ...warehouse(left) });
    expect([earlier.verdict, report.verdict, 'stands' in succeeded]).toEqual(['fail', 'pass', stands]);
  });

  test('under other settings were left out on purpose', () => {
    const settings = { business: { ...keyed, table: 'other' } };
    expect(rerun(first(books(100, 50)), 16, { ...books(100), settings })).toEqual({
      report: expect.objectContaining({ verdict: 'pass' }),
    });
  });
});

test.each([[{ failedBy: ['keys'] }], [{ decidedBy: { kind: 'keys' } }]])(
  'keys that failed, as %j says, stay on record until they are compared again',
  (part) => {
    const short = { aggregate: rows(90, '4500.00') };
    const failed = first(short);
    Object.assign(failed.checks.deviation, part);
    expect(rerun(failed, 16, short).report.checks.deviation.failedBy).toEqual(['keys']);
    const { report } = succeed(failed, { ...first(short), comparison: { findings: [] } });
    expect(report.checks.deviation.failedBy).toBeUndefined();
    const stale = first({ ...short, raw: rows(100, '5000.00', { stale: { replicas: [{ state: 'behind' }] } }) });
    const onStaleRows = succeed(failed, { ...stale, comparison: { against: 'raw', findings: [] } });
    expect(onStaleRows.report.checks.deviation.failedBy).toEqual(['keys']);
  },
);
