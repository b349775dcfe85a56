import { DateTime, IANAZone } from 'luxon';
import { DASH, DOT, NINE, ZERO } from './ascii.ts';
import type { TimeFormat } from './cells.ts';
import { DAY_MS, HOUR_MS, type Window } from './window.ts';

// No zone changes its offset within a quarter of an hour, and asking for one takes microseconds.
const QUARTER_MS = 900_000;
const MOST_REMEMBERED = 10_000;

function remembered<Value>(compute: (input: number) => Value): (input: number) => Value {
  const known = new Map<number, Value>();
  let [lastInput, lastValue]: [number, Value?] = [Number.NaN];
  return (input) => {
    if (input === lastInput) return lastValue as Value;
    let value = known.get(input);
    if (value === undefined) {
      if (known.size > MOST_REMEMBERED) known.clear();
      value = compute(input);
      known.set(input, value);
    }
    lastInput = input;
    lastValue = value;
    return value;
  };
}

const pair = (bytes: Buffer, at: number): number => (bytes[at] as number) * 10 + (bytes[at + 1] as number) - 11 * ZERO;

const last = { date: -1, midnight: Number.NaN };

/** Beyond this, a reading is no time. */
export const MOST_MICROS = 8e18;

/** MySQL can hold days that no calendar has, such as 2024-03-00. Each gets a reading of its own, beyond any real one. */
function midnightOf(year: number, month: number, day: number): number {
  const date = new Date(0);
  // Date.UTC would take the year 1 for 1901.
  date.setUTCFullYear(year, month - 1, day);
  const isReal = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return isReal ? date.getTime() * 1000 : -MOST_MICROS - (year * 10_000 + month * 100 + day + 2) * DAY_MS * 1000;
}

function calendarMicros(bytes: Buffer, start: number, end: number): number {
  const year = pair(bytes, start) * 100 + pair(bytes, start + 2);
  const month = pair(bytes, start + 5);
  const day = pair(bytes, start + 8);
  const date = year * 10_000 + month * 100 + day;
  if (date !== last.date) Object.assign(last, { date, midnight: midnightOf(year, month, day) });
  if (end - start < 19) return last.midnight;
  let micros = (pair(bytes, start + 11) * 3600 + pair(bytes, start + 14) * 60 + pair(bytes, start + 17)) * 1e6;
  for (let at = start + 20, worth = 100_000; at < end && worth >= 1; at++, worth /= 10)
    micros += ((bytes[at] as number) - ZERO) * worth;
  return last.midnight + micros;
}

function epochMicros(bytes: Buffer, start: number, end: number, unitsPerSecond: number): number {
  let worth = 1e6 / unitsPerSecond;
  let units = 0;
  let at = start;
  for (; at < end; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit < 0 || digit > 9) break;
    units = units * 10 + digit;
  }
  const whole = units * worth;
  let fraction = 0;
  if (at < end && bytes[at] === DOT) {
    for (at++; at < end && (bytes[at] as number) <= NINE; at++) {
      worth /= 10;
      if (worth >= 1) fraction += ((bytes[at] as number) - ZERO) * worth;
    }
  }
  // What is left is a sign or an exponent.
  return at === end
    ? whole + fraction
    : Math.round(Number(bytes.toString('latin1', start, end)) * (1e6 / unitsPerSecond));
}

/** A time's reading: microseconds since 1970, on its own clock where it has one. It is exact until the year 2255. */
export function readMicros(bytes: Buffer, start: number, end: number, format: TimeFormat): number {
  if (format.isBinary) return bytes.readDoubleLE(start) * (1e6 / format.unitsPerSecond);
  const isCalendar = end - start >= 10 && bytes[start + 4] === DASH;
  return isCalendar ? calendarMicros(bytes, start, end) : epochMicros(bytes, start, end, format.unitsPerSecond);
}

/** The window's bounds as readings, so that a row is on the same side of them as it was for the totals. */
export function boundReadings({ from, to }: Window, { zone, isDate }: TimeFormat): number[] {
  return [from, to].map((bound) => {
    if (!zone) return bound * 1000;
    const reading = DateTime.fromMillis(bound, { zone }).setZone('utc', { keepLocalTime: true });
    return (isDate ? reading.startOf('day') : reading).toMillis() * 1000;
  });
}

/** Turns a reading into microseconds since 1970 in UTC. */
export function instantReader({ zone }: Pick<TimeFormat, 'zone'>): (reading: number) => number {
  if (!zone) return (reading) => reading;
  const offsetAt = remembered(
    (quarter) =>
      DateTime.fromMillis(quarter * QUARTER_MS, { zone: 'utc' }).setZone(zone, { keepLocalTime: true }).offset,
  );
  return (reading) => reading - offsetAt(Math.floor(reading / 1000 / QUARTER_MS)) * 60e6;
}

/** The reverse: what a clock in the zone shows at an instant. */
export function readingIn(zone: string | undefined): (micros: number) => number {
  if (!zone) return (micros) => micros;
  const offsetAt = remembered((quarter) => IANAZone.create(zone).offset(quarter * QUARTER_MS) || 0);
  return (micros) => micros + offsetAt(Math.floor(micros / 1000 / QUARTER_MS)) * 60e6;
}

/** From one clock to another, in place. `convert` is asked once for each run of readings in a quarter of an hour. */
export function convertReadings(readings: Float64Array, convert: (reading: number) => number): void {
  for (let at = 0, from = 0, to = 0, shift = 0; at < readings.length; at++) {
    const reading = readings[at] as number;
    if (!(reading >= from && reading < to)) {
      from = Math.floor(reading / 1000 / QUARTER_MS) * QUARTER_MS * 1000;
      to = from + QUARTER_MS * 1000;
      shift = convert(from) - from || 0;
    }
    readings[at] = reading + shift;
  }
}

/** The hour of an instant's day, from "00" to "23". */
export function hourReader(zone: string): (micros: number) => string {
  const hourAt = remembered((quarter) => {
    const local = quarter * QUARTER_MS + IANAZone.create(zone).offset(quarter * QUARTER_MS) * 60_000;
    return new Date(local).toISOString().slice(11, 13);
  });
  return (micros) => hourAt(Math.floor(micros / 1000 / QUARTER_MS));
}

const isoHour = remembered((hour) => new Date(hour * HOUR_MS).toISOString().slice(0, -10));
const SIXTY = Array.from({ length: 60 }, (_, value) => String(value).padStart(2, '0'));

/** As `isoInstant`, with microseconds where there are any, and several times as fast. */
export function isoMicros(micros: number): string {
  const seconds = Math.floor(micros / 1e6);
  const hour = Math.floor(seconds / 3600);
  const within = seconds - hour * 3600;
  const rest = micros - seconds * 1e6;
  const fraction = rest === 0 ? '' : `.${String(rest).padStart(6, '0').replace(/000$/, '')}`;
  return `${isoHour(hour)}${SIXTY[Math.floor(within / 60)]}:${SIXTY[within % 60]}${fraction}Z`;
}
