import writeExcelFile, { type Feature, type Image, type Row } from 'write-excel-file/node';
import type { Reconciled, Report } from '../model/report.ts';
import { auditSections } from './audit.ts';
import { bridgeSheet } from './xlsx/bridge.ts';
import {
  hasLongAmount,
  heading,
  LONG_AMOUNT_NOTE,
  NOTICE,
  paragraph,
  type Sheet,
  SOFT,
  textCell,
  title,
} from './xlsx/cells.ts';
import { slicesSheets } from './xlsx/coverage.ts';
import { differencesSheet } from './xlsx/differences.ts';
import { summarySheet } from './xlsx/summary.ts';

function evidenceSheet(report: Report): Sheet {
  const widths = [30, 14, 24, 24, 40];
  const labelled = (label: string, value: string): Row => [
    textCell(label, { ...SOFT, alignVertical: 'top' }),
    ...paragraph(value, widths.slice(1)),
  ];
  const rows = auditSections(report).flatMap(
    ({ title: name, facts, notes, table: [heads, ...lines] = [], statements }) => [
      title(name),
      ...facts.map(([label, value]) => labelled(label, value)),
      ...notes.map((note) => labelled('Note', note)),
      ...(heads
        ? [heading(heads, () => false), ...lines.map((line) => line.map((value) => textCell(value, { format: '@' })))]
        : []),
      ...statements.map((statement) => labelled('Statement', statement)),
      [],
    ],
  );
  return { name: 'Evidence', widths, rows };
}

function withLongAmountNote(sheet: Sheet): Sheet {
  if (!hasLongAmount(sheet.rows)) return sheet;
  const note = paragraph(LONG_AMOUNT_NOTE, sheet.widths.slice(0, 5), NOTICE);
  return { ...sheet, rows: [note, ...sheet.rows], headingRow: sheet.headingRow && sheet.headingRow + 1 };
}

function columnLetters(count: number): string {
  return count === 0 ? '' : columnLetters(Math.floor((count - 1) / 26)) + String.fromCharCode(65 + ((count - 1) % 26));
}

/** What the library has no option for: a sheet prints one page wide, and a list has filters. */
function printingAndFilters(sheets: Sheet[]): Feature<Image['content']> {
  const transform = (xml: string, _: unknown, { sheetIndex }: { sheetIndex: number }): string => {
    const { headingRow, widths = [], rows = [] } = sheets[sheetIndex] ?? {};
    const filter = headingRow ? `<autoFilter ref="A${headingRow}:${columnLetters(widths.length)}${rows.length}"/>` : '';
    return xml
      .replace(/<worksheet[^>]*>/, '$&<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>')
      .replace('</sheetData>', `$&${filter}`)
      .replace('orientation="landscape"', `fitToHeight="0" orientation="${headingRow ? 'landscape' : 'portrait'}"`);
  };
  return { files: { transform: { 'xl/worksheets/sheet{id}.xml': { transform } } } };
}

export function renderXlsx(reconciled: Reconciled): Promise<Uint8Array> {
  const { report } = reconciled;
  const sheets = [
    summarySheet(report),
    bridgeSheet(report),
    differencesSheet(reconciled),
    ...slicesSheets(report),
    evidenceSheet(report),
  ].map(withLongAmountNote);
  return writeExcelFile(
    sheets.map(({ name, widths, rows, headingRow }) => ({
      sheet: name,
      data: rows,
      columns: widths.map((width) => ({ width })),
      orientation: 'landscape' as const,
      ...(headingRow ? { stickyRowsCount: headingRow } : { showGridLines: false }),
    })),
    { fontFamily: 'Calibri', fontSize: 11, features: [printingAndFilters(sheets)] },
  ).toBuffer();
}
