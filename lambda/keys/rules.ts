// Brings equal keys to equal bytes. Each rule follows from the types on both sides, and applies to both and to messages.
import { isUtf8 } from 'node:buffer';
import { DASH, DOT, NINE, SPACE, ZERO } from '../model/ascii.ts';
import type { KeyType } from '../model/cells.ts';
import { instantReader, MOST_MICROS, readMicros } from '../model/clock.ts';

export interface Span {
  bytes: Buffer;
  start: number;
  end: number;
}

/** Points a span at its key's normal form, which lasts until the next call of any rule. */
export interface KeyRule {
  (span: Span): void;
  /** Set when it changes no key of another length, so that a caller may pass those over. */
  onlyBytes?: number;
}

const HEX = Buffer.from('0123456789abcdef');
const LOWER_HEX = Uint8Array.from({ length: 256 }, (_, byte) =>
  /[\da-f]/i.test(String.fromCharCode(byte)) ? byte | 0x20 : 0,
);
/** Where each of a UUID's 32 digits stands among its 36 characters. */
const UUID_PLACES = Uint8Array.from({ length: 36 }, (_, at) => at).filter((at) => ![8, 13, 18, 23].includes(at));
const CALENDAR_TIME = /^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.\d+)?(Z|([+-]\d\d):?(\d\d)?)?)?$/;
const HEX_TEXT = /^(\\x)?((?:[\da-f]{2})+)$/i;

const uuid = Buffer.alloc(36, DASH);
const written = Buffer.alloc(32);

const latin1 = ({ bytes, start, end }: Span): string => bytes.toString('latin1', start, end);

function point(span: Span, bytes: Buffer, end = bytes.length): void {
  span.bytes = bytes;
  span.start = 0;
  span.end = end;
}

function trim(span: Span, padding: number): void {
  while (span.end > span.start && span.bytes[span.end - 1] === padding) span.end--;
}

export const isPrintable = (bytes: Buffer): boolean => bytes.every((byte) => byte >= SPACE) && isUtf8(bytes);

/** 007 and 7.00 are 7. */
function trimNumber(span: Span): void {
  const { bytes } = span;
  const first = span.start + (bytes[span.start] === DASH ? 1 : 0);
  let dots = 0;
  for (let at = first; at < span.end; at++) {
    const byte = bytes[at] as number;
    if (byte === DOT ? ++dots > 1 : byte < ZERO || byte > NINE) return;
  }
  if (dots > 0) {
    trim(span, ZERO);
    trim(span, DOT);
  }
  let digit = first;
  while (digit + 1 < span.end && bytes[digit] === ZERO && bytes[digit + 1] !== DOT) digit++;
  if (first === span.start) span.start = digit;
  else if (digit > first) point(span, Buffer.from(`-${bytes.toString('latin1', digit, span.end)}`));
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
  point(span, uuid);
}

const lowerUuid: KeyRule = (span) => {
  if (span.end - span.start === 36) uuidFromText(span);
};
lowerUuid.onlyBytes = 36;

/** Bytes that are lacking at the end are zeros. */
function uuidFromBytes(span: Span): void {
  for (let digit = 0; digit < 32; digit++) {
    const at = span.start + (digit >> 1);
    const byte = at < span.end ? (span.bytes[at] as number) : 0;
    uuid[UUID_PLACES[digit] as number] = HEX[digit & 1 ? byte & 15 : byte >> 4] as number;
  }
  point(span, uuid);
}

/**
 * "cafe" may be four bytes or two. Text is hexadecimal only where it cannot be the bytes themselves: it is too long for
 * their column, or begins with PostgreSQL's \x. A FixedString holds plain text as often, so there it must be the full width.
 */
function hexRule({ width = Number.POSITIVE_INFINITY, isBinary }: KeyType): KeyRule {
  return (span) => {
    const length = span.end - span.start;
    const isTooLong = isBinary ? length > width && length <= 2 * width : length === 2 * width;
    if (!isTooLong && !(isBinary && span.bytes[span.start] === 0x5c)) return;
    const digits = HEX_TEXT.exec(latin1(span))?.[2];
    if (digits) point(span, Buffer.from(digits, 'hex'));
  };
}

/** An instant is a NUL and its microseconds. Text without an offset is read on the clock of `zone`. */
function instantRule({ time }: KeyType, zone: string): KeyRule {
  const instantOf = instantReader(time ?? { zone });
  const fromText = (span: Span): number => {
    const [whole, offset = '', hours = '0', minutes = '0'] = CALENDAR_TIME.exec(latin1(span)) ?? [];
    if (!whole) return Number.NaN;
    const reading = readMicros(span.bytes, span.start, span.end - offset.length, { unitsPerSecond: 1 });
    const ahead = Number(hours) * 60 + (offset[0] === '-' ? -1 : 1) * Number(minutes);
    return offset ? reading - ahead * 60e6 : instantOf(reading);
  };
  return (span) => {
    const micros = time ? instantOf(readMicros(span.bytes, span.start, span.end, time)) : fromText(span);
    if (Math.abs(micros) < MOST_MICROS) point(span, written, written.write(`\0${micros}`, 'latin1'));
  };
}

export const holdsInstants = (types: KeyType[]): boolean => types.some(({ time }) => time && !time.isDate);

/** Whether a key may be a UUID without its dashes, or its 16 bytes. */
export const holdsBareUuids = (types: KeyType[]): boolean =>
  !types.some(({ isNumber }) => isNumber) &&
  types.some(({ isUuid, isBinary, width }) => isUuid || isBinary || width === 16);

/** Of the narrowest column that pads with zeros, or 0. */
export function paddedWidth(types: KeyType[]): number {
  const widths = types.flatMap(({ padding, width }) => (padding === 'zeros' && width ? [width] : []));
  return widths.length > 0 ? Math.min(...widths) : 0;
}

/** For keys written as `own`, where the two tables have the `types`. None where every key has its normal form already. */
export function keyRule(own: KeyType, types: KeyType[], zone: string): KeyRule | undefined {
  if (holdsInstants(types)) return instantRule(own, zone);
  if (own.isInteger) return undefined;
  const zeros = types.some(({ padding }) => padding === 'zeros');
  const spaces = types.some(({ padding }) => padding === 'spaces');
  const numbers = types.some(({ isNumber }) => isNumber);
  const bareUuids = holdsBareUuids(types);
  // A UUID's own last zeros go with the padding.
  const shortUuids = bareUuids && paddedWidth(types) >= 16;
  const inBytes = types.find(({ isBinary }) => isBinary) ?? types.find(({ width }) => width);
  const fromHex = inBytes && !numbers ? hexRule(inBytes) : undefined;
  if (!zeros && !spaces && !numbers && !bareUuids && !fromHex) return lowerUuid;
  const unpad: KeyRule = (span) => {
    if (zeros) trim(span, 0);
    // Among bytes that are no text, a space is data.
    const endsInSpace = spaces && span.bytes[span.end - 1] === SPACE;
    if (endsInSpace && (!inBytes || isPrintable(span.bytes.subarray(span.start, span.end)))) trim(span, SPACE);
  };
  return (span) => {
    unpad(span);
    if (numbers) return trimNumber(span);
    if (fromHex && !(bareUuids && span.end - span.start === 32)) {
      fromHex(span);
      unpad(span);
    }
    const length = span.end - span.start;
    if (length === 36 || (bareUuids && length === 32)) uuidFromText(span);
    else if (shortUuids ? length <= 16 : bareUuids && length === 16) uuidFromBytes(span);
  };
}
