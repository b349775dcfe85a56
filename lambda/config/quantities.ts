import Big from 'big.js';
import type * as z from 'zod';
import { DAY_MS } from '../model/window.ts';
import { matching, type Suggest, writtenAs, writtenText } from './values.ts';

const withoutGrouping: Suggest = (typed) =>
  /^\d{1,3}([,_ ]\d{3})+(\.\d+)?$/.test(typed) ? typed.replace(/[,_ ]/g, '') : undefined;

export function wholeNumber(minimum: number, maximum: number, accepted: string): z.ZodType<number> {
  const pattern = /^\d{1,15}$/;
  const fits = (value: string): boolean => pattern.test(value) && Number(value) >= minimum && Number(value) <= maximum;
  const numbers = { type: 'integer', minimum, maximum } as const;
  return writtenAs(writtenText(accepted, fits, withoutGrouping), { pattern, numbers }).transform(Number);
}

export const rowCount: z.ZodType<number> = wholeNumber(0, 1e15, 'a whole number, 0 or more');

const DECIMAL = /^\d+(\.\d+)?$/;

export const decimal: z.ZodType<string> = writtenAs(
  matching(DECIMAL, 'an amount such as 10000 or 99.50, with a point before the cents and no other mark'),
  { pattern: DECIMAL, numbers: { type: 'number', minimum: 0 } },
);

// A program that writes JSON spells a small ratio as 1e-7.
const RATIO = /^((\d+(\.\d+)?|\.\d+) ?[%％]|0|0?\.\d+|\d(\.\d+)?e-0?[1-9]\d?)$/;

const meantRatio: Suggest = (typed) =>
  [`${typed}%`, typed.replace(',', '.'), typed.replace(/^[±+-]/, '')].find((guess) => RATIO.test(guess));

export const writtenRatio: z.ZodType<string> = writtenAs(
  matching(
    RATIO,
    'a percentage such as 5%, or a ratio below 1 such as 0.05; a bare 5 could mean 5% or 500%',
    meantRatio,
  ),
  { pattern: RATIO, numbers: { type: 'number', minimum: 0, exclusiveMaximum: 1 }, examples: ['1%', '5%'] },
).transform((value) => (/[%％]$/.test(value) ? Big(value.slice(0, -1).trim()).times('0.01') : Big(value)).toFixed());

/** Each unit is a pattern of its spellings. */
function inUnits(units: Record<string, number>, least: number, most: number, accepted: string): z.ZodType<number> {
  const spellings = Object.keys(units).map((unit) => `(${unit})`);
  const pattern = new RegExp(`^(?:0|(\\d{1,13}(?:\\.\\d+)?) ?(?:${spellings.join('|')}))$`, 'i');
  const read = (value: string): number => {
    const [, figure = 0, ...found] = pattern.exec(value) ?? [];
    return Math.round(Number(figure) * (Object.values(units)[found.findIndex(Boolean)] ?? 0));
  };
  const fits = (value: string): boolean => pattern.test(value) && read(value) >= least && read(value) <= most;
  return writtenAs(writtenText(accepted, fits), { pattern, ...(least === 0 && { numbers: { const: 0 } }) }).transform(
    read,
  );
}

const TIME_UNITS = {
  ms: 1,
  's|secs?|seconds?': 1000,
  'm|mins?|minutes?': 60_000,
  'h|hrs?|hours?': 3_600_000,
  'd|days?': DAY_MS,
};
const DURATION = 'a duration with its unit, such as 30s, 5m or 1h';

/** In milliseconds. */
export const duration: z.ZodType<number> = inUnits(TIME_UNITS, 0, DAY_MS, `${DURATION}, up to 24h`);
export const positiveDuration: z.ZodType<number> = inUnits(TIME_UNITS, 1, DAY_MS, `${DURATION}, from 1ms to 24h`);

export function days(most: number): z.ZodType<number> {
  const accepted = `whole days with their unit, such as 7d, up to ${most}d; 0 turns it off`;
  return inUnits({ 'd|days?': 24, 'h|hrs?|hours?': 1, 'w|weeks?': 168 }, 0, most * 24, accepted)
    .refine((hours) => hours % 24 === 0, accepted)
    .transform((hours) => hours / 24);
}

/** In bytes. */
export const size: z.ZodType<number> = inUnits(
  { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 },
  0,
  1e15,
  'a size with its unit, such as 500MB or 10GB, up to 1000TB',
);
