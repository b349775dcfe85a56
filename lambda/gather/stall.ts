// The sink's lag, and the days around this one over which a stall ran.
import type { KafkaSource, Source } from '../config/sources.ts';
import type { DaysBeside, Evidence, KafkaEvidence } from '../model/evidence.ts';
import type { LoggedDay } from '../model/report.ts';
import type { Window } from '../model/window.ts';
import { measureInserted } from '../verdict/measure/inserted.ts';
import {
  balances,
  isIdle,
  largestRunningSum,
  loggedDay,
  mostOwedBy,
  recalledDay,
  showsLoss,
  showsStall,
  unexplainedRows,
} from '../verdict/measure/late.ts';
import { dayBeside, ifRead, storedReportOf } from './earlier.ts';
import { closerLook, firstLook, type KafkaReading } from './kafka.ts';
import { gatherInserts } from './logs.ts';
import { attempt, type Reading } from './reading.ts';

interface Days {
  days: LoggedDay[];
  lacksReport: boolean;
}

const LONGEST_STALL_DAYS = 7;

/** Undefined when either side is not known well enough to excuse anything. */
async function countDay(reading: KafkaReading, window: Window, consumedOnly: boolean): Promise<LoggedDay | undefined> {
  const beside = { ...reading, stage: { ...reading.stage, key: undefined }, window, consumedOnly, errors: [] };
  let [kafka, partLog] = await Promise.all([firstLook(beside), gatherInserts(beside)]);
  for (const method of ['scan', 'sample'] as const) {
    if (kafka && kafka.accuracy !== 'exact') kafka = await closerLook(beside, kafka, method);
  }
  const isKnown = kafka?.accuracy === 'exact' || typeof kafka?.interval?.high === 'number';
  return kafka && isKnown && partLog && measureInserted(partLog).terms.length === 0
    ? loggedDay(window, kafka, partLog.rows)
    : undefined;
}

/** The days back to the stall's start. */
async function daysBefore(reading: KafkaReading): Promise<Days> {
  const found: Days = { days: [], lacksReport: false };
  for (let back = 1; back <= LONGEST_STALL_DAYS; back++) {
    const window = dayBeside(reading.window, -back);
    const stored = await storedReportOf(reading, window);
    const stalled = showsStall(ifRead(stored));
    const recalled = typeof stored === 'object' ? recalledDay(window, stored) : undefined;
    // A shortfall that was seen while the sink had no lag was a loss, and excuses no surplus.
    if (recalled && !stalled && !isIdle(recalled)) break;
    const day = (await countDay(reading, window, false)) ?? recalled;
    if (day && !stalled && balances(day)) break;
    found.lacksReport ||= stored === 'unreadable' && (!day || day.sent > day.inserted);
    if (!day) break;
    found.days.push(day);
  }
  return found;
}

/**
 * The sink's last round before `midnight`, if what it then owed came in the round after. A day that balances may still
 * have left such rows, as many as it took in from the day before.
 */
async function roundBefore(reading: KafkaReading, midnight: number): Promise<LoggedDay[]> {
  const round = reading.pipeline.sink.timeout + reading.pipeline.sink.commitInterval;
  const count = (from: number): Promise<LoggedDay | undefined> =>
    countDay(reading, { ...reading.window, date: null, from, to: from + round }, false);
  const last = await count(midnight - round);
  if (!last || last.sent <= last.inserted) return [];
  const next = await count(midnight);
  return next && next.inserted - next.sent >= last.sent - last.inserted ? [last] : [];
}

/** A surplus of the days before hides what they owed at midnight. Their last round alone may then explain more. */
async function withLastRound(reading: KafkaReading, days: LoggedDay[], surplus: number): Promise<LoggedDay[]> {
  const oldest = days.at(-1);
  const walked = oldest ? [...days, ...(await roundBefore(reading, Date.parse(oldest.from)))] : [];
  const owed = mostOwedBy(walked);
  if (owed >= surplus) return walked;
  const round = await roundBefore(reading, reading.window.from);
  return mostOwedBy(round) > owed ? round : walked;
}

/** The days until `owed` rows have been made up, counting only messages that the sink has committed. */
async function daysAfter(reading: KafkaReading, owed: number): Promise<Days> {
  const stored = await storedReportOf(reading, reading.window);
  const stalled = showsStall(ifRead(stored));
  const days: LoggedDay[] = [];
  if (showsLoss(ifRead(stored))) return { days, lacksReport: false };
  for (let ahead = 1; ahead <= LONGEST_STALL_DAYS + (stalled ? 1 : 0); ahead++) {
    const window = dayBeside(reading.window, ahead);
    if (window.from >= Date.now() || largestRunningSum(days, -1) >= owed) break;
    const rest = { ...window, date: null, to: Math.max(window.to, Date.now()) };
    const day = await countDay(reading, ahead > LONGEST_STALL_DAYS ? rest : window, true);
    // A day that balances ends the catch-up, unless a stall was seen and has yet to be made up.
    const hasBegun = largestRunningSum(days, -1) > 0;
    if (!day || (isIdle(day) ? hasBegun : (hasBegun || !stalled) && balances(day))) break;
    days.push(day);
  }
  return { days, lacksReport: stored === 'unreadable' };
}

export async function gatherDaysBeside(
  reading: KafkaReading,
  evidence: Evidence,
  kafka: KafkaEvidence,
): Promise<DaysBeside> {
  const unexplained = unexplainedRows(evidence);
  const before = await daysBefore(reading);
  const owed = largestRunningSum(before.days, 1) + unexplained;
  if (owed < 0 && !before.lacksReport) before.days = await withLastRound(reading, before.days, -unexplained);
  const after =
    unexplained > 0 ? await daysAfter({ ...reading, unstored: { window: reading.window, kafka } }, owed) : undefined;
  return { before: before.days, after: after?.days ?? [], lacksReport: (after ?? before).lacksReport };
}

/** When the tables began to be read, and what the sink had committed then. Anything later may have missed them. */
export interface Start {
  at: number;
  commits: Promise<Map<string, number> | undefined>;
}

export function noteStart(reading: Reading): Start {
  const { source = '', topics = [], group, key } = reading.pipeline.kafka ?? {};
  async function read(): Start['commits'] {
    if (!group || !key) return undefined;
    const { readCommits } = await import('../sources/kafka/lag.ts');
    const ask = (kafka: Source): Start['commits'] => readCommits(kafka as KafkaSource, topics, group, reading.deadline);
    return (await attempt(reading, source, ask)).evidence;
  }
  return { at: Date.now(), commits: read() };
}

/** What the sink has still to read of the window. */
export async function gatherLag(
  reading: KafkaReading,
  kafka: KafkaEvidence,
): Promise<Pick<Evidence, 'lag' | 'lagUnknown'>> {
  const { pipeline, stage, window, deadline } = reading;
  const { readLag } = await import('../sources/kafka/lag.ts');
  const { evidence, failure } = await attempt(reading, stage.source, (source) =>
    readLag(source as KafkaSource, { ...pipeline.sink, group: stage.group ?? '' }, window, kafka, deadline),
  );
  return { lag: evidence, lagUnknown: failure };
}
