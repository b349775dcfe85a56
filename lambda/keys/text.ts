// A key's normal form as text: what a report shows, and what a message's key is matched by.
import { isUtf8 } from 'node:buffer';
import type { KeyType } from '../model/cells.ts';
import { isoMicros } from '../model/clock.ts';
import { holdsBareUuids, holdsInstants, isPrintable, keyRule, paddedWidth, type Span } from './rules.ts';

/** Gives a part of a message's key the text that the comparison shows for it. */
export type KeySpeller = (part: Span | string) => string;

/** Bytes that are no text are shown in hexadecimal. */
export function showBytes({ bytes, start, end }: Span): string {
  const text = bytes.toString('utf8', start, end);
  const isText = !text.includes('\0') && (!text.includes('\ufffd') || isUtf8(bytes.subarray(start, end)));
  return isText ? text : `0x${bytes.toString('hex', start, end)}`;
}

function showInstant(span: Span): string {
  const text = span.bytes.toString('utf8', span.start, span.end);
  return /^\0-?\d+$/.test(text) ? isoMicros(Number(text.slice(1))) : showBytes(span);
}

/** Returns a function that turns a key's normal form into the text that a person would look for. */
export function keyShower(types: KeyType[]): (span: Span) => string {
  if (holdsInstants(types)) return showInstant;
  if (types.some(({ isUuid }) => isUuid) || !types.some(({ isBinary, width }) => isBinary || width)) return showBytes;
  const width = paddedWidth(types);
  const takesUuids = holdsBareUuids(types);
  return (span) => {
    const bytes = span.bytes.subarray(span.start, span.end);
    if (!isPrintable(bytes)) return `0x${bytes.toString('hex').padEnd(2 * width, '0')}`;
    const text = bytes.toString();
    if (!takesUuids || !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text)) return text;
    // Letters that fit 16 bytes were taken for a UUID, which matches as well but reads badly.
    const digits = text.replaceAll('-', '');
    const letters = Buffer.from(width > 0 ? digits.replace(/(00)+$/, '') : digits, 'hex');
    return letters.length > 0 && isPrintable(letters) ? letters.toString() : text;
  };
}

/** `types` are those of the business and the warehouse, or none where they are not known. */
export function keySpeller(types: KeyType[], zone: string): KeySpeller {
  // A producer writes a date-time as the books hold it.
  const rule = keyRule({}, types, types[0]?.time?.zone ?? zone);
  const show = keyShower(types);
  return (part) => {
    // Without types only a UUID can change, and a scan is spared making bytes of every key.
    if (typeof part === 'string' && types.length === 0 && part.length !== 36) return part;
    const span = typeof part === 'string' ? { bytes: Buffer.from(part), start: 0, end: Buffer.byteLength(part) } : part;
    rule?.(span);
    return show(span);
  };
}

/** No part's text holds a NUL. */
export const joinKey = (parts: string[]): string => parts.join('\0');
