import { describe, expect, test } from 'vitest';
import { emptyLedger } from '../../../lambda/alert/ledger.ts';
import { record } from '../../../lambda/alert/news.ts';
import { whyOf } from '../../../lambda/alert/why.ts';
import { compared, inserts, KAFKA_STAGES, pipelineWith, reportOf, table, topic } from '../../support/evidence.ts';

const keyed = { source: 'db', table: 't', time: 'at', amount: 'amount', key: 'id' };
const pipeline = pipelineWith({ business: keyed, aggregate: keyed });
const stopped = { stale: { replicas: [{ state: 'stopped' }] } };
const lacking = (otherChanges) => ({
  stale: { replicas: [{ state: 'behind', name: 'r1', table: 'default.t', seconds: 7200, parts: 3, otherChanges }] },
});

/** Each row is worth 1. */
function day({ books = 1000, held = 1000, repeats = 0, inBooks, inTable, ...more }) {
  const stored = table(held, String(held), { engine: 'MergeTree', ...inTable });
  const stages = {
    business: table(books, String(books), inBooks),
    raw: { ...stored, repeatedRows: repeats },
    aggregate: stored,
  };
  return reportOf({ pipeline, ...more, stages: { ...stages, ...more.stages } });
}

const rulings = ({ checks }) => Object.values(checks).map((check) => (check.undecided ? 'undecided' : check.verdict));

describe.each([
  ['books', { inBooks: stopped }],
  ['warehouse', { inTable: lacking(0) }],
])('with a stale replica of the %s', (_, stale) => {
  test.each([
    [1000, 1000],
    [1000, 500],
    [0, 1000],
    [1000, 0],
    [0, 0],
  ])('%i rows against %i settle nothing, and blame nobody', (books, held) => {
    const isProven = 'inTable' in stale && held > books;
    const report = day({ books, held, ...stale, ...compared({ missing: Math.max(books - held, 0) }) });
    // Parts that are yet to come can only add to rows that the books lack.
    expect(rulings(report)).toEqual(['undecided', isProven ? 'fail' : 'undecided']);
    expect(report.checks.deviation.settledBy).toEqual(['fresh-replica']);
    expect(report.causes).toEqual([]);
  });

  test('the sink is still judged, and blamed', () => {
    const report = day({
      ...stale,
      held: 500,
      pipeline: pipelineWith({ business: keyed, aggregate: keyed, ...KAFKA_STAGES }),
      stages: { kafka: topic(1000), partLog: inserts(500) },
    });
    expect(rulings(report)).toEqual(['undecided', 'undecided', 'fail']);
    expect(report.diagnosis.hop).toBe('sink');
  });

  test('repeats fail only beyond their limit', () => {
    expect(rulings(day({ ...stale, held: 1050, repeats: 50 }))[1]).toBe('undecided');
    expect(rulings(day({ ...stale, held: 1051, repeats: 51 }))[1]).toBe('fail');
  });
});

test('repeats are not set against the few rows that stale books have reached', () => {
  expect(rulings(day({ inBooks: stopped, books: 10, held: 1020, repeats: 20 }))).toEqual(['undecided', 'undecided']);
});

test('rows beyond the books do not fail while the parts that take them back may be on their way', () => {
  expect(rulings(day({ inTable: { ...lacking(0), takesRowsBack: true }, held: 1250 }))[1]).toBe('undecided');
});

test('repeats do not fail on a replica that lacks a change which may have removed them', () => {
  const report = day({ inTable: lacking(1), held: 1250, repeats: 250 });
  expect(rulings(report)).toEqual(['undecided', 'undecided']);
  expect(report.checks.duplicates.summary).toContain(
    'Replica r1 of default.t is 2 hours behind and lacks 3 parts and 1 other change.',
  );
});

test.each([
  ['MergeTree', 'fail'],
  ['ReplacingMergeTree', 'undecided'],
])("past the day's end, rows that a %s lacks are a %s, as they may have been deleted since", (engine, ruling) => {
  const inBooks = { stale: { replicas: [{ state: 'behind', seconds: 600 }], isPastEnd: true } };
  expect(rulings(day({ inBooks, inTable: { engine }, held: 900, ...compared({ missing: 100 }) }))[0]).toBe(ruling);
  expect(rulings(day({ inBooks, inTable: { engine }, ...compared() }))[0]).toBe('pass');
});

test.each([
  ['MergeTree', 'SummingMergeTree', 'fail'],
  ['MergeTree', 'ReplacingMergeTree', 'undecided'],
  ['SummingMergeTree', 'SummingMergeTree', 'undecided'],
])("past the day's end, rows that a %s under a %s lacks are a %s", (engine, above, ruling) => {
  const inBooks = { stale: { replicas: [{ state: 'behind', seconds: 600 }], isPastEnd: true } };
  const report = day({
    inBooks,
    inTable: { engine },
    held: 900,
    pipeline: pipelineWith({ business: keyed, raw: keyed, aggregate: { ...keyed, table: 'daily', key: undefined } }),
    stages: { aggregate: table(9, '900', { engine: above }) },
    ...compared({ missing: 100 }, { against: 'raw' }),
  });
  expect(rulings(report)[0]).toBe(ruling);
});

test("past the day's end, orders that a roll-up lacks may have been cancelled by further rows", () => {
  const report = day({
    inBooks: { stale: { replicas: [{ state: 'behind', seconds: 600 }], isPastEnd: true } },
    pipeline: pipelineWith({
      business: keyed,
      raw: { ...keyed, key: undefined },
      aggregate: { ...keyed, table: 'sums' },
    }),
    stages: {
      raw: table(1050, '950', { engine: 'MergeTree', finerGrain: true }),
      aggregate: table(950, '950', { engine: 'SummingMergeTree', sumsRows: true }),
    },
    ...compared({ missing: 50 }),
  });
  expect(rulings(report)[0]).toBe('undecided');
});

describe('the ledger', () => {
  const outcome = (report, generatedAt) => ({ report: { ...report, generatedAt }, location: 'stored' });
  const run = { paging: true, lastNight: '2026-08-14', now: Date.parse('2026-08-23T00:00:00Z') };
  function dueAfter(report, generatedAt) {
    const ledger = { ...emptyLedger(), pipelines: [{ name: 'gmv', due: ['2026-08-14'] }] };
    record(ledger, outcome(report, generatedAt), run);
    return ledger.pipelines[0].due;
  }

  test('keeps a stale day due for a week, unless only a grant would settle it', () => {
    expect(dueAfter(day({ inBooks: stopped }), '2026-08-21T02:00:00Z')).toEqual(['2026-08-14']);
    expect(dueAfter(day({ inBooks: stopped }), '2026-08-22T02:00:00Z')).toEqual([]);
    expect(dueAfter(day({ inBooks: { stale: { replicas: [{ state: 'unknown' }] } } }), '2026-08-15T02:00:00Z')).toEqual(
      [],
    );
    expect(dueAfter(day({}), '2026-08-15T02:00:00Z')).toEqual([]);
  });

  test('takes no recovery from a stale replica', () => {
    const ledger = emptyLedger();
    record(ledger, outcome(day({ held: 500 }), '2026-08-15T02:00:00Z'), run);
    ledger.days[0].told.push({ pager: 'pager', incidentKey: 'key', verdict: 'fail' });
    record(ledger, outcome(day({ books: 500, held: 500, inBooks: stopped }), '2026-08-16T02:00:00Z'), run);
    const pager = { name: 'pager' };
    const why = whyOf(ledger, ledger.days[0], pager, { pagers: [pager], pipelineNames: ['gmv'] });
    expect([ledger.days[0].verdict, why]).toEqual(['fail', undefined]);
  });
});

test.each([
  ['passes when the books confirm the day', 1000, 'pass'],
  ['warns when they do not', 999, 'warn'],
])('a sink whose lag is not known %s', (_, held, verdict) => {
  const report = day({
    held,
    pipeline: pipelineWith({ business: keyed, aggregate: keyed, ...KAFKA_STAGES }),
    stages: { kafka: topic(1000), partLog: inserts(1000) },
    lagUnknown: 'no right to ask',
  });
  expect(report.checks.ingestion.verdict).toBe(verdict);
});
