import { expect, test } from 'vitest';
import { addMerges } from '../../../../lambda/model/merges.ts';
import { decide } from '../../../../lambda/verdict/decide.ts';
import { needsOf } from '../../../../lambda/verdict/needs.ts';
import { compared, merges, pipelineWith, reportOf, table } from '../../../support/evidence.ts';

const stage = { source: 'db', time: 'at', amount: 'amount', key: 'id' };
const sharded = (more) =>
  pipelineWith({ business: { ...stage, table: 'books' }, aggregate: { ...stage, tables: 't_%' }, ...more });

function shards(sizes, amount, more) {
  const rows = sizes.reduce((all, size) => all + size);
  const listed = sizes.map((size, index) => ({ source: 'db', table: `t_${index}`, rows: size }));
  return table(rows, amount, { shards: listed, repeatedRows: 0, repeatedAmounts: [], engine: 'MergeTree', ...more });
}

const duplicatesOf = (raw, more) =>
  reportOf({ pipeline: sharded(), stages: { business: table(100, '500'), raw, aggregate: raw }, ...more }).checks
    .duplicates;

function inTwoShards(keys, { stage = 'aggregate', multiple = 2 } = {}) {
  const line = (amount) => ({ rows: keys, amount });
  const comparison = compared(
    { missing: keys * (multiple - 1), duplicated: keys },
    {
      findings: [
        { id: 'key-in-two-shards', stage, rows: keys * multiple, example: { key: ['1'], shards: ['t_0', 't_1'] } },
      ],
      multiples: [{ multiple, keys }],
      doubled: [{ currency: null, payments: line('30'), refunds: line('-20') }],
    },
  );
  return stage === 'business' ? comparison : { ...comparison, repeatsAcrossShards: keys * (multiple - 1) };
}

test.each([
  ['no key in two', compared(), 'pass', '0'],
  ['lost keys alone', compared({ missing: 10 }), 'pass', '0'],
  ['2 keys in two, behind as many lost', inTwoShards(2), 'warn', '0.02'],
  ['10 keys in two, behind as many lost', inTwoShards(10), 'fail', '0.1'],
  ['3 keys in three', inTwoShards(3, { multiple: 3 }), 'fail', '0.06'],
  ["keys in two of the books' shards", inTwoShards(10, { stage: 'business' }), 'pass', '0'],
])('shards whose keys were compared, with %s', (_, comparison, verdict, value) => {
  expect(duplicatesOf(shards([50, 50], '500'), comparison)).toMatchObject({ verdict, value });
});

test.each([
  [5, 'warn'],
  [6, 'fail'],
])("when the shards' keys cannot be read, %i keys that the comparison found in two: %s", (keys, verdict) => {
  const comparison = { ...inTwoShards(keys), repeatsAcrossShards: undefined };
  expect(duplicatesOf(shards([50, 50], '500'), comparison).verdict).toBe(verdict);
});

test('a key in two shards counts once, though it is a surplus too', () => {
  expect(duplicatesOf(shards([52, 52], '520'), inTwoShards(4))).toMatchObject({ verdict: 'warn', value: '0.04' });
});

test.each([
  [50, 'warn'],
  [49.99, 'fail'],
])('copies in other shards that are worth 50, against a limit of %s', (amount, verdict) => {
  const pipeline = sharded({ thresholds: { duplicates: { amount } } });
  expect(duplicatesOf(shards([50, 50], '500'), { ...inTwoShards(2), pipeline }).verdict).toBe(verdict);
});

const unfinished = compared({}, { unfinished: 'out of time' });

test.each([
  ['not counted', 50, {}, 'warn'],
  ['not counted, with a surplus beyond the limit', 60, {}, 'fail'],
  ['none', 50, { repeatsAcrossShards: 0 }, 'pass'],
  ['10, behind as many lost', 50, { repeatsAcrossShards: 10 }, 'fail'],
])('without a comparison, the repeats across shards are %s', (_, rows, counted, verdict) => {
  expect(duplicatesOf(shards([50, rows], '500'), { ...unfinished, ...counted }).verdict).toBe(verdict);
});

test.each([
  ['still running', {}, false],
  ['clean', compared(), false],
  ['unfinished', unfinished, true],
  ['finding keys in two', { ...inTwoShards(2), repeatsAcrossShards: undefined }, true],
  ['not configured', { pipeline: sharded({ business: undefined }) }, true],
])("with a comparison that is %s, whether the shards' keys are read", (_, more, isRead) => {
  const raw = shards([50, 50], '500');
  const stages = { business: table(100, '500'), raw, aggregate: raw };
  const evidence = { pipeline: sharded(), window: {}, stages, errors: [], bridge: [], ...more };
  expect(needsOf(evidence, decide(evidence)).includes('shard-keys')).toBe(isRead);
});

test.each([
  [[50, 50], 0, 'warn'],
  [[50, 50], 10, 'fail'],
  [[100, 0], 0, 'pass'],
])('without the books, uncounted shards of %j rows with %i repeats: %s', (sizes, repeatedRows, verdict) => {
  const raw = shards(sizes, '500', { repeatedRows });
  const evidence = { pipeline: sharded({ business: undefined }), stages: { raw, aggregate: raw } };
  expect(reportOf(evidence).checks.duplicates.verdict).toBe(verdict);
});

const unread = { unknown: { code: 'logs-unread', failure: 'denied' }, statements: [] };
const spilling = (otherDays) => merges(50, 10, { otherDays });

test.each([
  ['nothing', [merges(50, 0), merges(50, 0)], 'pass'],
  ['3 repeats each', [merges(50, 3), merges(50, 3)], 'fail'],
  ['nothing, beside an empty one', [merges(0, 0, { sends: undefined }), merges(50, 0), merges(50, 0)], 'pass'],
  ['nothing, beside one whose logs are unread', [merges(50, 0), unread], 'warn'],
  ['nothing, beside one without query_log', [merges(50, 0), merges(50, 0, { sends: undefined })], 'warn'],
  ['rows that one may have deleted', [merges(50, 0), merges(50, 10, { tookDeletes: null })], 'warn'],
  ["other days' rows", [merges(50, 0), spilling({ ownRowsInserted: 0, unaccountedRows: 0 })], 'pass'],
  ['10 repeats, beside one that holds other days', [merges(50, 10), spilling({})], 'fail'],
])('shards whose merges erased %s', (_, parts, verdict) => {
  const raw = shards([50, 50], '500', { engine: 'ReplacingMergeTree', collapsesRows: true });
  expect(duplicatesOf(raw, { ...compared(), merges: addMerges(parts) }).verdict).toBe(verdict);
});
