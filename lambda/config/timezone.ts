import { IANAZone } from 'luxon';
import type * as z from 'zod';
import { nearest } from './nearest.ts';
import { writtenAs, writtenText } from './values.ts';

// Abbreviations are refused: CST is both Chicago and Shanghai.
const ZONE = /^(utc|\w+(\/[\w+-]+)+)$/i;

// The words of aliases that are not simply capitalised.
const ODD_WORDS = 'US UTC UCT GMT ACT LHI NSW IN BajaNorte BajaSur ComodRivadavia DeNoronha EasterIsland'.split(' ');

/** EventBridge Scheduler needs the exact spelling. Intl gives it, but for an alias it gives another name. */
function spelt(zone: string): string {
  const typed = zone.toLowerCase();
  const canonical = new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions().timeZone;
  if (canonical.toLowerCase() === typed) return canonical;
  return typed.replace(
    /[a-z]+/g,
    (word) => ODD_WORDS.find((odd) => odd.toLowerCase() === word) ?? word.charAt(0).toUpperCase() + word.slice(1),
  );
}

function meantZone(typed: string): string | undefined {
  if (/^(gmt|z)$/i.test(typed)) return 'UTC';
  const zones = Intl.supportedValuesOf('timeZone');
  const city = `/${typed.split('/').at(-1)?.replaceAll(' ', '_').toLowerCase()}`;
  return zones.find((zone) => zone.toLowerCase().endsWith(city)) ?? nearest(typed, zones);
}

export const timezone: z.ZodType<string> = writtenAs(
  writtenText(
    'UTC, or an IANA zone such as Asia/Shanghai; an abbreviation or an offset fits several zones',
    (zone) => ZONE.test(zone) && IANAZone.isValidZone(zone),
    meantZone,
  ),
  { pattern: ZONE, examples: ['UTC', 'Asia/Shanghai', 'Europe/London', 'America/New_York'] },
).transform(spelt);
