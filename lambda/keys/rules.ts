// Brings equal keys to equal bytes. Each rule follows from the types on both sides, and applies to both.
import { isUtf8 } from 'node:buffer';
import { DASH, DOT, NINE, SPACE, ZERO } from '../model/ascii.ts';
import type { KeyType } from '../model/cells.ts';
import { instantReader, isoMicros, readMicros } from '../model/clock.ts';

export interface Span {
  bytes: Buffer;
  start: number;
  end: number;
}

/** Points a span at its key's normal form. */
export type KeyRule = (span: Span) => void;

const HEX = Buffer.from('0123456789abcdef');
const LOWER_HEX = Uint8Array.from({ length: 256 }, (_, byte) =>
  /[\da-f]/i.test(String.fromCharCode(byte)) ? byte | 0x20 : 0,
);
/** Where each of a UUID's 32 digits stands among its 36 characters. */
const UUID_PLACES = Uint8Array.from({ length: 36 }, (_, at) => at).filter((at) => ![8, 13, 18, 23].includes(at));
const CALENDAR_TIME = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?)?$/;
const TIME_MARK = '\0';

const uuid = Buffer.alloc(36, DASH);
const written = Buffer.alloc(32);

function point(span: Span, bytes: Buffer, end: number): void {
  span.bytes = bytes;
  span.start = 0;
  span.end = end;
}

function trim(span: Span, padding: number): void {
  while (span.end > span.start && span.bytes[span.end - 1] === padding) span.end--;
}

/** 007 and 7.00 are 7. */
function trimNumber(span: Span): void {
  const { bytes } = span;
  let dots = 0;
  for (let at = span.start + (bytes[span.start] === DASH ? 1 : 0); at < span.end; at++) {
    const byte = bytes[at] as number;
    if (byte === DOT ? ++dots > 1 : byte < ZERO || byte > NINE) return;
  }
  if (dots > 0) {
    trim(span, ZERO);
    trim(span, DOT);
  }
  while (span.start + 1 < span.end && bytes[span.start] === ZERO && bytes[span.start + 1] !== DOT) span.start++;
}

function uuidFromText(span: Span): void {
  const { bytes, start } = span;
  const dashed = span.end - start === 36;
  for (let at = start + 8; dashed && at <= start + 23; at += 5) if (bytes[at] !== DASH) return;
  for (let digit = 0; digit < 32; digit++) {
    const place = UUID_PLACES[digit] as number;
    const lower = LOWER_HEX[bytes[start + (dashed ? place : digit)] as number] as number;
    if (lower === 0) return;
    uuid[place] = lower;
  }
  point(span, uuid, 36);
}

function uuidFromBytes(span: Span): void {
  for (let digit = 0; digit < 32; digit++) {
    const byte = span.bytes[span.start + (digit >> 1)] as number;
    uuid[UUID_PLACES[digit] as number] = HEX[digit & 1 ? byte & 15 : byte >> 4] as number;
  }
  point(span, uuid, 36);
}

const holdsInstants = (types: KeyType[]): boolean => types.some(({ time }) => time && !time.isDate);

/** Text that faces a date-time is read on the business's clock. */
function instantRule({ time }: KeyType, zone: string): KeyRule {
  const instantOf = instantReader(time ?? { zone });
  return (span) => {
    const { bytes, start, end } = span;
    if (!time && !CALENDAR_TIME.test(bytes.toString('latin1', start, end))) return;
    const micros = instantOf(readMicros(bytes, start, end, time ?? { unitsPerSecond: 1 }));
    if (Number.isFinite(micros)) point(span, written, written.write(`${TIME_MARK}${micros}`, 'latin1'));
  };
}

/** None where every key has its normal form already. */
export function keyRule(own: KeyType, other: KeyType, zone: string): KeyRule | undefined {
  const types = [own, other];
  if (holdsInstants(types)) return instantRule(own, zone);
  if (own.isInteger) return undefined;
  const zeros = types.some(({ padding }) => padding === 'zeros');
  const spaces = types.some(({ padding }) => padding === 'spaces');
  const numbers = types.some(({ isNumber }) => isNumber);
  const bareUuids = !numbers && types.some(({ isUuid, isBinary }) => isUuid || isBinary);
  return (span) => {
    if (!bareUuids || span.end - span.start !== 16) {
      if (zeros) trim(span, 0);
      if (spaces) trim(span, SPACE);
    }
    const length = span.end - span.start;
    if (numbers) trimNumber(span);
    else if (length === 36 || (bareUuids && length === 32)) uuidFromText(span);
    else if (bareUuids && length === 16) uuidFromBytes(span);
  };
}

/** Bytes that are no text are shown in hexadecimal. */
export function showBytes({ bytes, start, end }: Span): string {
  const text = bytes.toString('utf8', start, end);
  const isText = !text.includes('\0') && (!text.includes('\ufffd') || isUtf8(bytes.subarray(start, end)));
  return isText ? text : `0x${bytes.toString('hex', start, end)}`;
}

/** Returns a function that turns a key's normal form into the text that a person would look for. */
export function keyShower(types: KeyType[]): (span: Span) => string {
  if (holdsInstants(types)) {
    return (span) => {
      const text = span.bytes.toString('utf8', span.start, span.end);
      return /^\0-?\d+$/.test(text) ? isoMicros(Number(text.slice(1))) : showBytes(span);
    };
  }
  if (types.some(({ isUuid }) => isUuid) || !types.some(({ isBinary }) => isBinary)) return showBytes;
  // Sixteen letters in a binary column were taken for a UUID, which matches as well but reads badly.
  return (span) => {
    const text = showBytes(span);
    const letters = text.length === 36 ? Buffer.from(text.replaceAll('-', ''), 'hex').toString('latin1') : '';
    return /^[ -~]{16}$/.test(letters) ? letters : text;
  };
}
