import type { CellObject, Row } from 'write-excel-file/node';
import { decimalPlaces } from '../../model/figures.ts';
import { fitsSpreadsheet } from '../spreadsheet.ts';

export type Style = Omit<CellObject, 'value' | 'type'>;

export interface Sheet {
  name: string;
  widths: number[];
  rows: Row[];
  /** The row, counted from 1, that stays in view and filters those below it. */
  headingRow?: number;
}

export const BOLD: Style = { fontWeight: 'bold' };
export const SOFT: Style = { textColor: '#566273' };
export const NOTICE: Style = { backgroundColor: '#FFF4DC', fontWeight: 'bold' };
export const RULED: Style = { bottomBorderStyle: 'thin', bottomBorderColor: '#7D8FA9' };

export const LONG_AMOUNT_NOTE =
  'Shaded amounts have more digits than a spreadsheet keeps. They are exact, but are text, which SUM leaves out.';
const LONG_AMOUNT_SHADE = '#E8E2F4';

const LONGEST_CELL = 32_000;
const MOST_PLACES = 30;
const LINE_POINTS = 15;
const TALLEST_ROW = 409;

/** The file format writes a control character as _x0001_, so that spelling must itself be escaped. */
function escaped(value: string): string {
  const code = (character: string): string =>
    `_x${character.charCodeAt(0).toString(16).padStart(4, '0').toUpperCase()}_`;
  const safe = value.replace(/_(?=x[\da-f]{4}_)|[^\P{Cc}\t\n]/giu, code);
  // The library looks texts up in a plain object, where it would find "constructor". It then drops the NUL.
  return safe in {} ? `\0${safe}` : safe;
}

export function textCell(value: string, style: Style = {}): CellObject {
  const kept = value.length > LONGEST_CELL ? `${value.slice(0, LONGEST_CELL).toWellFormed()}… (cut)` : value;
  return { value: escaped(kept), type: String, ...style };
}

/** A value from a database. It stays text even when the cell is edited. */
export function datumCell(value: string | null): CellObject {
  if (!value) return textCell(value === null ? 'NULL' : 'empty', { ...SOFT, fontStyle: 'italic' });
  return textCell(value, { format: '@' });
}

export function countCell(value: number, style: Style = {}): CellObject {
  return { value, type: Number, format: '#,##0', ...style };
}

export function amountCell(value: string | null, style: Style = {}): CellObject {
  if (value === null) return textCell('not known', { ...SOFT, align: 'right' });
  const places = decimalPlaces(value.replace(/(\.\d\d\d*?)0+$/, '$1'));
  if (!fitsSpreadsheet(value) || places > MOST_PLACES) {
    return textCell(value, { ...style, format: '@', align: 'right', backgroundColor: LONG_AMOUNT_SHADE });
  }
  return { value: Number(value), type: Number, format: `#,##0${places ? '.' : ''}${'0'.repeat(places)}`, ...style };
}

export function hasLongAmount(rows: Row[]): boolean {
  return rows.some((row) => row.some((cell) => (cell as CellObject | null)?.backgroundColor === LONG_AMOUNT_SHADE));
}

export function ratioCell(value: string | null): CellObject | null {
  if (value === null) return null;
  // As many places as keep a small ratio from showing as 0.00%.
  const places = Math.max(2, (/^-?0\.(0*)[1-9]/.exec(value)?.[1]?.length ?? 0) - 1);
  return { value: Number(value), type: Number, format: `0.${'0'.repeat(places)}%` };
}

/** A wide character takes the room of two. */
export function displayWidth(value: string): number {
  return value.length + (value.match(/[\u2E80-\uD7FF\uFF00-\uFF60]/g)?.length ?? 0);
}

/** Wrapped text across columns of these widths. Excel does not fit a merged cell's row to it, so the height is set. */
export function paragraph(value: string, widths: number[], style: Style = {}): Row {
  const room = widths.reduce((sum, width) => sum + width, 0);
  const lines = value.split('\n').reduce((sum, line) => sum + (Math.ceil(displayWidth(line) / room) || 1), 0);
  const height = Math.min(TALLEST_ROW, lines * LINE_POINTS * ((style.fontSize ?? 11) / 11) + 2);
  const span = widths.length > 1 ? { columnSpan: widths.length } : {};
  return [
    textCell(value, { wrap: true, alignVertical: 'top', height, ...span, ...style }),
    ...widths.slice(1).map(() => null),
  ];
}

export function title(value: string): Row {
  return [textCell(value, { ...BOLD, fontSize: 13, height: 20 })];
}

/** The titles of the columns in `figures` are set to the right. */
export function heading(titles: string[], figures: (column: number) => boolean, indent = 0): Row {
  const style = { ...BOLD, ...RULED, backgroundColor: '#EEF1F5' };
  return titles.map((value, column) => textCell(value, figures(column) ? { ...style, align: 'right', indent } : style));
}

/** A column too narrow for its number shows ####. */
export function widthFor(amounts: (string | null | undefined)[]): number {
  return amounts.reduce((widest, value) => Math.max(widest, Math.ceil((value?.length ?? 0) * 1.34) + 2), 17);
}
