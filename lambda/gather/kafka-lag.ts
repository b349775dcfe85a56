// part_log dates a row by its insert, so a sink that was behind leaves one window short and a later one over.
// Only a comparison that runs from the stall's start tells that from a loss and a replay.
import type { KafkaSource } from '../config/sources.ts';
import { beyondNoise, type KafkaEvidence, type LateRows, type PartLogEvidence, type Report } from '../model/report.ts';
import { isoInstant, type Window } from '../model/window.ts';
import { dayBeside, storedReportOf } from './days-beside.ts';
import { gatherInserts } from './inserts.ts';
import { closerLook, firstLook, type KafkaReading } from './kafka.ts';
import { attempt } from './reading.ts';

type Entry = LateRows['ledger'][number];

const LONGEST_STALL_DAYS = 7;

const toEntry = ({ from, to }: Window, { rows, tombstones }: KafkaEvidence, partLog: PartLogEvidence): Entry => ({
  from: isoInstant(from),
  to: isoInstant(to),
  sent: rows,
  inserted: partLog.rows,
  ...(tombstones && { tombstones }),
});

const shortfall = ({ sent, inserted }: Entry): number => sent - inserted;

/** A day on which nothing was sent or inserted says nothing of a stall around it. */
const isIdle = ({ sent, inserted }: Entry): boolean => sent === 0 && inserted === 0;
const balances = (entry: Entry): boolean => !isIdle(entry) && !beyondNoise(shortfall(entry), entry.sent);

/** What a day's report says. Where its count is only a floor, the rows that the sink had not read were owed at least. */
function recall(day: Window, { stages: { kafka, partLog } }: Report): Entry | undefined {
  if (!kafka || !partLog) return undefined;
  const entry = toEntry(day, kafka, partLog);
  const isCounted = kafka.accuracy === 'exact' || kafka.accuracy === 'estimate';
  return isCounted ? entry : { ...entry, sent: partLog.rows + (kafka.lag?.windowRows ?? 0) };
}

/** Whether the sink was found behind in that report, or found to have been. */
const showsStall = ({ stages }: Report): boolean =>
  Boolean(stages.kafka?.lag?.windowRows || stages.kafka?.late || stages.kafka?.heldBack);

/** Undefined when either side is not known well enough to excuse anything. */
async function measure(reading: KafkaReading, window: Window, consumedOnly: boolean): Promise<Entry | undefined> {
  const beside = { ...reading, stage: { ...reading.stage, key: undefined }, window, consumedOnly, errors: [] };
  let [kafka, partLog] = await Promise.all([firstLook(beside), gatherInserts(beside)]);
  for (const method of ['scan', 'sample'] as const) {
    if (kafka && kafka.accuracy !== 'exact') kafka = await closerLook(beside, kafka, method);
  }
  const isKnown = kafka?.accuracy === 'exact' || typeof kafka?.interval?.high === 'number';
  if (!kafka || !isKnown || partLog?.accuracy !== 'exact') return undefined;
  return toEntry(window, kafka, partLog);
}

/** The days back to the stall's start, newest first. */
async function daysBefore(reading: KafkaReading): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let back = 1; back <= LONGEST_STALL_DAYS; back++) {
    const day = dayBeside(reading.window, -back);
    const stored = await storedReportOf(reading, day);
    const stalled = stored !== undefined && showsStall(stored);
    const recalled = stored && recall(day, stored);
    // A shortfall that was seen while the sink had no lag was a loss, and excuses no surplus.
    if (recalled && !stalled && !isIdle(recalled)) break;
    const entry = (await measure(reading, day, false)) ?? recalled;
    if (!entry || (!stalled && balances(entry))) break;
    entries.push(entry);
  }
  return entries;
}

/** The days until `owed` rows have been made up, counting only messages that the sink has committed. */
async function daysAfter(reading: KafkaReading, owed: number): Promise<Entry[]> {
  const stored = await storedReportOf(reading, reading.window);
  const stalled = stored !== undefined && showsStall(stored);
  if (!stalled && stored?.causes.some(({ id }) => id === 'sink-loss')) return [];
  const entries: Entry[] = [];
  for (let ahead = 1; ahead <= LONGEST_STALL_DAYS + (stalled ? 1 : 0); ahead++) {
    const day = dayBeside(reading.window, ahead);
    if (day.from >= Date.now() || largestRunningSum(entries, -1) >= owed) break;
    const rest = { ...day, date: null, to: Math.max(day.to, Date.now()) };
    const entry = await measure(reading, ahead > LONGEST_STALL_DAYS ? rest : day, true);
    // A day that balances ends the catch-up, unless a stall was seen and has yet to be made up.
    const hasBegun = largestRunningSum(entries, -1) > 0;
    if (!entry || (isIdle(entry) ? hasBegun : (hasBegun || !stalled) && balances(entry))) break;
    entries.push(entry);
  }
  return entries;
}

/** Of the shortfalls, or with a sign of -1 the surpluses; so a fault beyond the stall's two ends changes nothing. */
function largestRunningSum(entries: Entry[], sign: 1 | -1): number {
  let [sum, largest] = [0, 0];
  for (const entry of entries) {
    sum += sign * shortfall(entry);
    largest = Math.max(largest, sum);
  }
  return largest;
}

async function lateRows(
  reading: KafkaReading,
  kafka: KafkaEvidence,
  partLog: PartLogEvidence,
): Promise<LateRows | undefined> {
  const own = toEntry(reading.window, kafka, partLog);
  const unexplained = shortfall(own) > 0 ? Math.max(shortfall(own) - (kafka.lag?.windowRows ?? 0), 0) : shortfall(own);
  if (!beyondNoise(unexplained, kafka.rows)) return undefined;

  const before = await daysBefore(reading);
  const owedBefore = largestRunningSum(before, 1);
  const after =
    unexplained > 0
      ? await daysAfter({ ...reading, unstored: { window: reading.window, kafka } }, owedBefore + unexplained)
      : [];
  // A sink that writes a row for each tombstone owed those too.
  const mostOwed = largestRunningSum(
    before.map((day) => ({ ...day, sent: day.sent + (day.tombstones ?? 0) })),
    1,
  );
  const carriedIn = Math.max(Math.min(mostOwed, -unexplained), 0);
  // The sink reads in order, so what it made up went first to the earlier days.
  const insertedLater = Math.max(Math.min(largestRunningSum(after, -1) - owedBefore, unexplained), 0);
  if (!beyondNoise(carriedIn + insertedLater, kafka.rows)) return undefined;
  return { carriedIn, insertedLater, ledger: [...before.toReversed(), own, ...after] };
}

/** Adds what the sink has still to read of the window, and what it inserted late. */
export async function withLag(
  reading: KafkaReading,
  kafka: KafkaEvidence,
  partLog: PartLogEvidence | undefined,
): Promise<KafkaEvidence> {
  const { group, source: name } = reading.stage;
  if (!group) return kafka;
  const { readLag } = await import('../sources/kafka/lag.ts');
  const { evidence: lag, failure } = await attempt(reading, name, (source) =>
    readLag(source as KafkaSource, group, reading.window, kafka, reading.deadline),
  );
  if (failure !== undefined) return { ...kafka, lagUnknown: failure };
  const lagging = { ...kafka, ...(lag && { lag }) };
  const isMeasured = kafka.accuracy === 'exact' || kafka.accuracy === 'estimate';
  const withinEstimate =
    partLog &&
    kafka.interval &&
    partLog.rows >= kafka.interval.low &&
    partLog.rows <= (kafka.interval.high ?? Infinity);
  const late = partLog && isMeasured && !withinEstimate ? await lateRows(reading, lagging, partLog) : undefined;
  return { ...lagging, ...(late && { late }) };
}
