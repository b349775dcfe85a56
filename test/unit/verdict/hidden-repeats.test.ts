import { expect, test } from 'vitest';
import { compared, inserts, KAFKA_STAGES, pipelineWith, reportOf, table, topic } from '../../support/evidence.ts';

const keyed = { source: 'db', table: 't', time: 'at', amount: 'amount', key: 'id' };
const AT = '2026-08-14T10:00:00Z';

/** The table repeats some rows, although as many were inserted as Kafka holds. */
function dayWith({ repeats = 2, sent = 1000, inKafka, notes = [], gap = 60, later = 0, changed = 0 }) {
  const total = `${10_000 + repeats * 10 + changed * 10}.00`;
  const kafka = { source: 'bus', topics: 'orders', key: 'id' };
  return reportOf({
    pipeline: pipelineWith({ ...KAFKA_STAGES, business: keyed, kafka, aggregate: { ...keyed, insertedAt: 'written' } }),
    stages: {
      business: table(1000, '10000.00'),
      kafka: topic(sent, { repeatedRows: 0, keylessRows: 0, ...inKafka }),
      partLog: inserts(sent, notes),
      raw: table(1000 + repeats, total, { repeatedRows: repeats, engine: 'MergeTree', repeatedAmounts: [] }),
      aggregate: table(1000 + repeats, total),
    },
    ...compared({ duplicated: repeats, changed }, { largest: [] }),
    laterRepeats: { rows: later, replayedEvents: 0 },
    forensics: {
      byHour: [{ hour: AT, rows: repeats }],
      copies: [{ value: 2, keys: repeats }],
      identicalKeys: repeats,
      differingKeys: 0,
      gaps: [{ value: gap, keys: repeats }],
      batches: 1,
      firstWrites: 1,
      lastWrites: 1,
      repeatedFrom: AT,
      repeatedTo: AT,
      statements: [],
    },
  });
}

test("a few repeats that Kafka lacks are the sink's, although its count hides them", () => {
  expect(dayWith({}).diagnosis.hop).toBe('sink');
  const [cause] = dayWith({ gap: 0, inKafka: { abortedRows: 2 } }).causes;
  expect([cause.id, cause.evidence.at(-1)]).toEqual([
    'sink-reads-aborted',
    expect.stringContaining('crossed midnight'),
  ]);
});

test.each([
  ['messages without a key may be the copies', { repeats: 60, sent: 1060, inKafka: { keylessRows: 60 } }],
  ['compaction may have removed the first copies', { repeats: 60, sent: 1060, inKafka: { compactedMessages: 60 } }],
  ['the copies were sent after midnight', { later: 2 }],
  ['the copies have the same time of insert', { gap: 0 }],
  ['a backfill wrote to the table', { notes: [{ code: 'backfills-left-out', rows: 2 }] }],
  ['they are too many to hide', { repeats: 100 }],
  ['far more keys have other amounts', { changed: 300 }],
])('the sink is not named when %s', (_, day) => expect(dayWith(day).diagnosis.hop).not.toBe('sink'));
