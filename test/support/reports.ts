// Reports built by hand, for the formats and the index. The bridge is worked out from the differences given.
import Big from 'big.js';
import { parse } from 'csv-parse/sync';
import readExcelFile from 'read-excel-file/node';
import { add, ratio } from '../../lambda/model/figures.ts';
import { DIFFERENCE_KINDS } from '../../lambda/model/report.ts';

const unsigned = (amount) => amount.replace('-', '');
const sum = (amounts, zero = '0.00') => amounts.reduce(add, zero);

export function difference(kind, key, effect, more = {}) {
  const time = more.time ?? '2026-08-14T04:00:00Z';
  const side = (amount, copies = 1) => ({ copies, amount, time });
  const lost = effect.startsWith('-') ? unsigned(effect) : `-${effect}`;
  const sides = {
    missing: [side(lost), null],
    timing: [side(lost), { ...side(lost), time: '2026-08-14T16:00:02Z' }],
    extra: [null, side(effect)],
    duplicated: [side(effect), side(add(effect, effect), 2)],
    changed: [side('100.00'), side(add('100.00', effect))],
  };
  const [business, warehouse] = sides[kind];
  const { currency = null, dimensions = [] } = more;
  return { kind, key: [key].flat(), currency, business, warehouse, effect, dimensions };
}

function slices(differences, valueFor) {
  const groups = new Map();
  for (const entry of differences) {
    const group = JSON.stringify([valueFor(entry), entry.currency]);
    groups.set(group, [...(groups.get(group) ?? []), entry.effect]);
  }
  return [...groups].map(([group, effects]) => {
    const [value, currency] = JSON.parse(group);
    return { value, currency, rows: effects.length, net: sum(effects), gross: sum(effects.map(unsigned)) };
  });
}

function stage(rows, amounts) {
  const statements = ['SELECT SUM(amount) FROM orders'];
  return { rows, amounts, nullAmounts: 0, accuracy: 'exact', notes: [], doubts: [], statements };
}

/** `books` is one total, or totals by currency. The other settings replace the report's fields. */
export function reconciled({ books = '50000.00', differences = [], dimensions = [], comparison, ...fields } = {}) {
  const totals = typeof books === 'string' ? [[null, books]] : Object.entries(books);
  const bridge = totals.map(([currency]) => {
    const own = differences.filter((entry) => entry.currency === currency);
    const line = (found) => ({ rows: found.length, amount: sum(found.map(({ effect }) => effect)) });
    const lines = DIFFERENCE_KINDS.map((kind) => [kind, line(own.filter((entry) => entry.kind === kind))]);
    const gross = sum(own.map(({ effect }) => unsigned(effect)));
    return { currency, ...Object.fromEntries(lines), unexplained: line([]), net: line(own).amount, gross };
  });
  const value = ratio(bridge[0].net, totals[0][1]);
  const verdict = differences.length === 0 ? 'pass' : value === null || Big(value).abs().gt('0.01') ? 'fail' : 'warn';
  const date = fields.date ?? '2026-08-14';
  const midnight = (days) => new Date(Date.parse(`${date}T00:00:00+08:00`) + days * 86_400_000).toISOString();
  const localHour = (entry) => String((new Date((entry.business ?? entry.warehouse).time).getUTCHours() + 8) % 24);
  const limits = { below: '0.01', above: '0.01' };
  const report = {
    schemaVersion: 1,
    pipeline: 'gmv',
    date,
    verdict,
    runId: 'run-1',
    generatedAt: midnight(1.1),
    producedBy: { version: '9.9.9', configHash: 'c0ffee'.padEnd(64, '0') },
    window: { from: midnight(0), to: midnight(1), timezone: 'Asia/Shanghai' },
    stages: {
      business: stage(
        1000,
        totals.map(([currency, amount]) => ({ currency, amount })),
      ),
      aggregate: stage(
        1000,
        totals.map(([currency, amount], index) => ({ currency, amount: add(amount, bridge[index].net) })),
      ),
    },
    checks: {
      deviation: { verdict, value, threshold: '0.01', limits, summary: `The dashboard is off by ${bridge[0].net}.` },
    },
    skipped: [{ check: 'ingestion', reason: 'needs the kafka and partLog stages' }],
    errors: [],
    notes: [],
    bridge,
    comparison: {
      against: 'aggregate',
      keyNames: ['order_id'],
      differingKeys: differences.length,
      listedKeys: differences.length,
      largest: differences.toSorted((a, b) => Big(b.effect).abs().cmp(unsigned(a.effect))).slice(0, 20),
      byHour: slices(differences, (entry) => localHour(entry).padStart(2, '0')),
      breakdowns: dimensions.map((dimension, index) => ({
        dimension,
        slices: slices(differences, (entry) => entry.dimensions[index]),
      })),
      doubled: [],
      multiples: [],
      findings: [],
      statements: ['SELECT order_id, amount FROM orders'],
      ...comparison,
    },
    causes: [],
    ...fields,
  };
  return { report, differences };
}

/** What a page says, on one line. */
export function visibleText(html) {
  const words = html.replace(/<(style|title)>.*?<\/\1>|<wbr>/gs, '').replace(/<[^>]+>/g, ' ');
  return words.replace(/\s+/g, ' ');
}

/** The rule that docs/reports.md gives to programs. */
export const unguarded = (field) => field.replace(/^="(.*)"$|^'/s, '$1');

export const csvLines = (bytes) => parse(Buffer.from(bytes), { bom: true, columns: true });

/** Each sheet's rows by its name, without their empty cells. */
export async function sheetsOf(bytes) {
  const sheets = await readExcelFile(Buffer.from(bytes), { trim: false });
  const filled = (row) => row.filter((cell) => cell !== null);
  return Object.fromEntries(sheets.map(({ sheet, data }) => [sheet, data.map(filled)]));
}
