// What the feed has done since the window: how far it has come, and what it has sent again.
import type { Compared } from '../compare/bridge.ts';
import type { KafkaSource } from '../config/sources.ts';
import type { Evidence, KafkaEvidence } from '../model/evidence.ts';
import { isoInstant } from '../model/window.ts';
import { readSentUpTo } from '../sources/kafka/newest.ts';
import { describeStage, windowCondition } from '../sources/sql/columns.ts';
import { stageRows } from '../sources/sql/names.ts';
import { inquireOfEach } from './investigate.ts';
import { closerLook, firstLook, type KafkaReading } from './kafka.ts';
import { attempt } from './reading.ts';

const isoIfAny = (instant: number = -Infinity): string | undefined =>
  Number.isFinite(instant) ? isoInstant(instant) : undefined;

async function holdsLaterRow(reading: KafkaReading): Promise<boolean | undefined> {
  const since = { ...reading.window, date: null, from: reading.window.to, to: Date.now() };
  const found = await inquireOfEach(reading, 'later', async (session, stage) => {
    const rows = stageRows(stage, session.dialect);
    const { time } = await describeStage(session, stage, rows);
    const later = windowCondition(stage, time, since, session.dialect);
    return (await session.query(`SELECT 1 FROM ${rows} WHERE ${later} LIMIT 1`)).length > 0;
  });
  return found?.includes(true);
}

/** The books go on beyond the last row that has arrived, though the newest message is later than both. */
async function mayBeBacklog(reading: KafkaReading, sentUpTo: number, newest: Compared['newest']): Promise<boolean> {
  if (!newest || newest.warehouse >= Math.min(newest.business, reading.window.to) || sentUpTo < newest.business)
    return false;
  return !(await holdsLaterRow(reading));
}

export async function gatherFeed(reading: KafkaReading, { newest }: Compared): Promise<Evidence['feed']> {
  const { stage, deadline } = reading;
  // Nothing but offsets may be read.
  if (stage.countFrom === 'offsets') return undefined;
  const { evidence: sent, failure } = await attempt(reading, stage.source, (source) =>
    readSentUpTo(source as KafkaSource, stage, deadline),
  );
  if (failure !== undefined) {
    reading.uninvestigated.push({ code: 'uninvestigated', subject: 'feed', failure });
    return undefined;
  }
  const sentUpTo = Math.max(...sent.upTo);
  return {
    sentUpTo: isoIfAny(sentUpTo) ?? null,
    ...(sent.upTo.length > 1 && { slowestUpTo: isoIfAny(Math.min(...sent.upTo)) ?? null }),
    ...(sent.lacksSourceTime && (await mayBeBacklog(reading, sentUpTo, newest)) && { mayBeBacklog: true }),
    booksUpTo: isoIfAny(newest?.business),
    warehouseUpTo: isoIfAny(newest?.warehouse),
  };
}

async function scanSince(reading: KafkaReading, from: number, to: number): Promise<KafkaEvidence | undefined> {
  const since = { ...reading, window: { ...reading.window, date: null, from, to }, errors: [] };
  const first = await firstLook(since);
  return first && closerLook(since, first, 'scan');
}

/** The repeats from the window's start until now, less those within the window and those within what followed it. */
export async function gatherLaterRepeats(reading: KafkaReading, own: KafkaEvidence): Promise<Evidence['laterRepeats']> {
  const [{ from, to }, now] = [reading.window, Date.now()];
  const after = now > to ? await scanSince(reading, to, now) : undefined;
  if (now <= to || (after?.accuracy === 'exact' && after.rows === 0)) return { rows: 0, replayedEvents: 0 };
  const whole = after?.repeatedRows === undefined ? undefined : await scanSince(reading, from, now);
  if (!after || whole?.repeatedRows === undefined) return undefined;
  const across = (figure: (count: KafkaEvidence) => number | undefined): number =>
    Math.max((figure(whole) ?? 0) - (figure(own) ?? 0) - (figure(after) ?? 0), 0);
  const replayedEvents = across(({ changes }) => changes?.replayedEvents);
  // A later snapshot gives each row a new version, and so repeats none in the table.
  const rows = whole.changes && reading.pipeline.raw?.version ? replayedEvents : across((count) => count.repeatedRows);
  return { rows, replayedEvents };
}
