import { counted, grouped } from '../../model/figures.ts';
import type { KafkaFigures, Lag, LateRows } from '../../model/report.ts';
import { count, type Fact, fact, type StageAudit } from './section.ts';

const METHODS: Record<NonNullable<KafkaFigures['method']>, string> = {
  offsets: 'offsets alone',
  probe: 'offsets, and a look at some messages',
  sample: 'offsets, and a sample of the messages',
  scan: 'reading the messages',
};

function lagFacts({ group, backlog, windowRows, expired, oldestUnreadAt, secondsLeft }: Lag): Fact[] {
  return [
    [
      'Unread by the sink',
      `${counted(backlog, 'offset')} (group ${group}), with ${counted(windowRows, 'row')} of this window`,
    ],
    ...count('Offsets deleted unread', expired || undefined),
    ...fact('Oldest unread message', oldestUnreadAt ?? undefined),
    ...count('Seconds until it is deleted', secondsLeft ?? undefined),
  ];
}

function lateFacts({ carriedIn, insertedLater, ledger }: LateRows): Fact[] {
  return [
    ...count('Earlier rows inserted in this window', carriedIn),
    ...count('Rows inserted after this window', insertedLater),
    ...ledger.map(
      ({ from, to, sent, inserted }): Fact => [
        `${from} to ${to}`,
        `${grouped(sent)} sent, ${grouped(inserted)} inserted`,
      ],
    ),
  ];
}

export function kafkaAudit(stage: KafkaFigures): StageAudit {
  const { method, bounds, lookup, lag, lagUnknown, late } = stage;
  const offset = (value: string, known: boolean | undefined): string =>
    known === false ? `${value} or earlier` : value;
  const boundsText =
    bounds &&
    (bounds.high === null ? `at least ${grouped(bounds.low)}` : `${grouped(bounds.low)} to ${grouped(bounds.high)}`);
  return {
    facts: [
      ...fact('Counted from', method && METHODS[method]),
      ...fact('Outer bounds on the rows', boundsText),
      ...count('Messages', stage.messages),
      ...count('Aborted rows, left out', stage.abortedRows || undefined),
      ...count('Transaction markers, left out', stage.markers || undefined),
      ...count('Tombstones, left out', stage.tombstones || undefined),
      ...count('Offsets behind an open transaction, left out', stage.heldBack),
      ...count('Rows of earlier days that came late, left out', stage.backdatedRows),
      ...count('Compacted messages, included', stage.compactedMessages || undefined),
      ...count('Rows by their own timestamps', stage.rowsByTimestamp),
      ...count('Repeated rows', stage.repeatedRows),
      ...count('Rows without a key', stage.keylessRows || undefined),
      ...fact('Missing records found in Kafka', lookup && `${grouped(lookup.found)} of ${grouped(lookup.sought)}`),
      ...(lag ? lagFacts(lag) : []),
      ...(late ? lateFacts(late) : []),
    ],
    notes: [lookup?.inconclusive ?? [], lagUnknown ?? []].flat(),
    table: [
      ['Topic', 'Partition', 'Earliest offset held', 'Start offset', 'End offset (excluded)'],
      ...stage.offsets.map(({ topic, partition, low, start, end, startKnown, endKnown }) => [
        topic,
        String(partition),
        low,
        offset(start, startKnown),
        offset(end, endKnown),
      ]),
    ],
    statements: [],
  };
}
