import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as causes from '../../../lambda/verdict/causes/index.ts';
import {
  compared,
  inserts,
  KAFKA_STAGES,
  merges,
  pipelineWith,
  reportOf,
  table,
  topic,
} from '../../support/evidence.ts';

const IDS = ['insert-latency', 'delayed-inserts', 'rejected-inserts', 'keeper-requests', 'replication-queue'];
const seen = (value, log = 'query_log') => ({ value, log, statements: [] });
const unseen = { missing: { code: 'no-log', log: 'query_log' }, statements: [] };
const server = (measured) => ({ ...Object.fromEntries(IDS.map((id) => [id, seen(0)])), ...measured });

test.each([
  ['insert-latency', [seen(19.999)], 'ok'],
  ['insert-latency', [seen(24.4)], 'warn'],
  ['insert-latency', [seen(1, 'part_log')], 'notAvailable'],
  ['insert-latency', [seen(24.4, 'part_log')], 'warn'],
  ['insert-latency', [seen(1), unseen], 'notAvailable'],
  ['insert-latency', [unseen, seen(1), seen(25)], 'warn'],
  ['delayed-inserts', [seen(0)], 'ok'],
  ['delayed-inserts', [unseen], 'notAvailable'],
  ['rejected-inserts', [seen(1)], 'warn'],
  ['keeper-requests', [seen(15)], 'ok'],
  ['keeper-requests', [seen(6256)], 'warn'],
  ['replication-queue', [seen(40)], 'ok'],
  ['replication-queue', [seen(18_274)], 'warn'],
])('%s of %j is %s', (id, measurements, status) => {
  const { signals } = reportOf({ pressure: measurements.map((measurement) => server({ [id]: measurement })) });
  const signal = signals.find((one) => one.id === id);
  expect([signal.status, signal.value === null]).toEqual([status, status === 'notAvailable']);
});

const EVENTS = { source: 'db', table: 'events', time: 'at', amount: 'amount', key: 'id' };
const ROLL_UP = pipelineWith({ raw: EVENTS });
const WITH_KAFKA = pipelineWith({ raw: EVENTS, ...KAFKA_STAGES });
const SUMMING = { summing: { raw: null, aggregate: 'SummingMergeTree' } };
const rawRows = (rows, amount, repeatedRows = 0, more = {}) => table(rows, amount, { repeatedRows, ...more });
const merged = (logged) => ({ collapsesRows: true, logged });
const UNLOGGED = { unknown: { code: 'behind-query' } };
const WITH_TTL = { design: { ...merges().design, expires: true } };
const signals = (measured) => ({ pressure: [server(measured)] });
const REDELIVERED = {
  forensics: {
    gaps: [{ value: 60, keys: 10 }],
    identicalKeys: 10,
    differingKeys: 0,
    byHour: [{ hour: '2026-08-14T12:00:00Z' }],
  },
};

function diagnosed({ logged, ...raw }, aggregate, more) {
  const stages = { business: table(1000, '1000'), raw, aggregate: table(1, aggregate) };
  return reportOf({ pipeline: ROLL_UP, stages, merges: logged, ...more });
}

test.each([
  ['all agree', rawRows(1000, '1000'), '1000', SUMMING, []],
  ['the roll-up holds the repeats', rawRows(1078, '1078', 78), '1078', SUMMING, ['summing-amplification']],
  ['the roll-up was spared the repeats', rawRows(1078, '1078', 78), '1000', SUMMING, []],
  ['no engine sums', rawRows(1078, '1078', 78), '1078', {}, []],
  ['only the roll-up is off', rawRows(1000, '1000'), '900', SUMMING, ['aggregate-definition']],
  ['the raw rows are off as well', rawRows(950, '950'), '900', SUMMING, []],
  [
    'merges hid as many repeats',
    rawRows(1000, '1000', 0, merged(merges(1000, 78))),
    '1078',
    SUMMING,
    ['summing-amplification'],
  ],
  [
    'merges hid far too few',
    rawRows(1000, '1000', 0, merged(merges(1000, 1))),
    '1500',
    SUMMING,
    ['aggregate-definition'],
  ],
  ['merges may have hidden any', rawRows(1000, '1000', 0, merged(UNLOGGED)), '1078', SUMMING, []],
  [
    'merges erased updates or repeats',
    rawRows(1000, '1000', 0, merged(merges(1000, 78, WITH_TTL))),
    '1078',
    SUMMING,
    [],
  ],
  ['raw is a view that removes repeats', rawRows(1000, '1000', 0, { removesRepeats: true }), '1078', SUMMING, []],
  [
    'a slow insert did no harm',
    rawRows(1000, '1000'),
    '1000',
    signals({ 'insert-latency': seen(25) }),
    ['insert-latency-near-timeout'],
  ],
  ['a slow insert is no reason for a loss', rawRows(900, '900'), '900', signals({ 'insert-latency': seen(45) }), []],
  [
    'one within the timeout is none for repeats',
    rawRows(1078, '1078', 78),
    '1078',
    signals({ 'insert-latency': seen(25) }),
    [],
  ],
  [
    'one past the timeout may be',
    rawRows(1078, '1078', 78),
    '1078',
    signals({ 'insert-latency': seen(45) }),
    ['insert-latency-near-timeout'],
  ],
  ['a delayed insert is no reason for a loss', rawRows(900, '900'), '900', signals({ 'delayed-inserts': seen(3) }), []],
  [
    'a rejected one may be',
    rawRows(900, '900'),
    '900',
    signals({ 'rejected-inserts': seen(3) }),
    ['merge-backpressure'],
  ],
])('%s', (_, raw, aggregate, more, ids) => {
  expect(diagnosed(raw, aggregate, more).causes.map(({ id }) => id)).toEqual(ids);
});

test('a few redelivered rows do not pass for the reason of a large loss', () => {
  expect(diagnosed(rawRows(1010, '1010', 10), '1010', REDELIVERED).diagnosis.hop).toBe('sink');
  expect(diagnosed(rawRows(710, '710', 10), '710', REDELIVERED).diagnosis).toEqual({
    hop: 'unknown',
    summary: expect.stringContaining('no known cause fits the 300 missing rows'),
  });
});

test.each([
  [1000, ['sink-redelivery']],
  [1010, []],
])('of 1,010 rows inserted, with %i in Kafka, gaps like a redelivery give %j', (sent, ids) => {
  const stages = {
    business: table(1000),
    kafka: topic(sent, { repeatedRows: 0 }),
    partLog: inserts(1010),
    raw: rawRows(1010, {}, 10),
  };
  const { causes } = reportOf({ pipeline: WITH_KAFKA, stages, ...REDELIVERED });
  expect(causes.map(({ id }) => id)).toEqual(ids);
});

/** A failing day with 2,000 rows in the books, whose missing keys were looked up in Kafka. */
function traced({ sent, inserted, found = 0, stall: { lag, repeatedRows = 0 } = {}, ...keys }) {
  const stages = {
    business: table(2000, '2000'),
    kafka: topic(sent, { repeatedRows }),
    partLog: inserts(inserted),
    raw: rawRows(inserted, '1000', keys.duplicated),
    aggregate: table(inserted, '1000'),
  };
  const search = { missing: { sought: keys.missing, found }, controls: { sought: 100, found: 100 }, finished: true };
  const { diagnosis, causes } = reportOf({ pipeline: WITH_KAFKA, stages, lag, search, ...compared(keys) });
  return { ...diagnosis, causes, ids: causes.map(({ id, minor }) => (minor ? `(${id})` : id)) };
}

const stalled = { repeatedRows: 1, lag: { windowRows: 1001, backlog: 1001, secondsLeft: null, expired: 0 } };

test.each([
  [{ sent: 1999, inserted: 1599, missing: 401, found: 400 }, 'sink', ['sink-loss', '(producer-loss)']],
  [{ sent: 1999, inserted: 2399, missing: 1, duplicated: 400 }, 'sink', ['(producer-loss)']],
  [
    { sent: 2001, inserted: 1000, missing: 1001, found: 1001, duplicated: 1, stall: stalled },
    'sink',
    ['sink-lag', '(upstream-replay)'],
  ],
  [{ sent: 1960, inserted: 1600, missing: 400, found: 360 }, 'producer', ['producer-loss', 'sink-loss']],
  [{ sent: 1999, inserted: 1999, missing: 1 }, 'producer', ['producer-loss']],
  [{ sent: 1825, inserted: 1825, missing: 175, extra: 175 }, 'producer', ['producer-loss']],
])('a cause under a tenth of the fault goes last, and gives no hop: %j', (day, hop, ids) => {
  const result = traced(day);
  expect(result).toMatchObject({ hop, ids });
  expect(JSON.stringify(result)).not.toContain('1 row were');
});

test('as many extra keys as missing ones, with Kafka not short, hint at the zone and blame no producer', () => {
  expect(traced({ sent: 2000, inserted: 2000, missing: 175, extra: 175 })).toMatchObject({
    hop: 'unknown',
    summary: expect.stringContaining('timezone'),
    ids: [],
  });
});

test.each([...Object.keys(causes), 'no-cause-named', 'error'])(
  'the runbook has the section %s, which pages link to',
  (anchor) => {
    expect(readFileSync(new URL('../../../docs/runbook.md', import.meta.url), 'utf8')).toContain(`\n## ${anchor}\n`);
  },
);
