import type { Row } from 'write-excel-file/node';
import type { Bridge, Report, Slice } from '../../model/report.ts';
import { type Total, totalsOf } from '../../model/totals.ts';
import { unitName } from '../base.ts';
import { periodOf } from '../phrases.ts';
import { knownLines, LINES, listNotices } from '../wording.ts';
import {
  amount,
  BOLD,
  countCell,
  datumCell,
  heading,
  NOTICE,
  paragraph,
  type Sheet,
  SOFT,
  type Style,
  text,
  title,
  widthFor,
} from './cells.ts';

const MOST_SLICES = 200;
const SUM: Style = { ...BOLD, topBorderStyle: 'thin', topBorderColor: '#1C2430' };
const isFigure = (column: number): boolean => column > 1;

function bridgeRows(bridge: Bridge, total: Total, report: Report): Row[] {
  const lines = knownLines(report).map((name) => [
    text(LINES[name].title, { indent: 1, align: 'left' }),
    text(LINES[name].meaning, SOFT),
    name === 'unexplained' && bridge[name].rows === 0 ? null : countCell(bridge[name].rows),
    amount(bridge[name].amount),
  ]);
  return [
    heading(['Line', '', 'Records', unitName(total)], isFigure),
    [text('Books', BOLD), null, null, amount(total.books, BOLD)],
    ...lines,
    [text('Dashboard', SUM), SUM, SUM, amount(total.dashboard, SUM)],
    [text('Net difference'), text('Dashboard less books', SOFT), null, amount(total.net)],
    [text('Gross difference'), text('Highs and lows added up', SOFT), null, amount(total.gross)],
    [],
  ];
}

function sliceRows(name: string, slices: Slice[]): Row[] {
  if (slices.length === 0) return [];
  const rows = slices
    .slice(0, MOST_SLICES)
    .map(({ value, currency, rows, net, gross }) => [
      datumCell(value),
      text(currency ?? ''),
      countCell(rows),
      amount(net),
      amount(gross),
    ]);
  const cut =
    slices.length > rows.length
      ? [[text(`Cut at ${MOST_SLICES} lines; report.json has all ${slices.length}.`, NOTICE)]]
      : [];
  return [
    title(`By ${name}`),
    heading(
      ['', slices.some(({ currency }) => currency !== null) ? 'Currency' : '', 'Records', 'Net', 'Gross'],
      isFigure,
    ),
    ...rows,
    ...cut,
    [],
  ];
}

export function bridgeSheet(report: Report): Sheet {
  const { bridge, comparison, window } = report;
  const totals = totalsOf(report) ?? [];
  const width = widthFor(totals.flatMap(({ books, dashboard, gross }) => [books, dashboard, gross]));
  const widths = [22, 30, 12, width, width];
  const rows = [
    title('From the books to the dashboard'),
    paragraph(`${report.pipeline} · ${periodOf(report)}`, widths, SOFT),
    ...listNotices(report).map((notice) => paragraph(notice, widths, NOTICE)),
    ...totals.flatMap((total) =>
      bridge.filter(({ currency }) => currency === total.currency).flatMap((lines) => bridgeRows(lines, total, report)),
    ),
    ...sliceRows(`hour (${window.timezone})`, comparison?.byHour ?? []),
    ...(comparison?.breakdowns ?? []).flatMap(({ dimension, slices }) => sliceRows(dimension, slices)),
  ];
  return { name: 'Bridge', widths, rows };
}
