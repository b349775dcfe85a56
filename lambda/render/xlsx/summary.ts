import type { Row } from 'write-excel-file/node';
import { checksOf, type Report, type Verdict } from '../../model/report.ts';
import { type Total, totalsOf } from '../../model/totals.ts';
import { baseName, ratioToBooks, unitName } from '../base.ts';
import { againstLimit, configuredStages, describeUncertainty, periodOf, QUALIFIERS, remarks } from '../phrases.ts';
import { CHECK_TITLES, headline, lead, listNotices, STAGE_TITLES, SYSTEMS, VERDICT_WORDS } from '../wording.ts';
import {
  amount,
  BOLD,
  countCell,
  heading,
  NOTICE,
  paragraph,
  RULED,
  ratioCell,
  type Sheet,
  SOFT,
  type Style,
  text,
  title,
  widthFor,
} from './cells.ts';

const TONES: Record<Verdict, Style> = {
  pass: { textColor: '#17703F', backgroundColor: '#E7F5EC' },
  warn: { textColor: '#8F5A00', backgroundColor: '#FFF4DC' },
  error: { textColor: '#6239A8', backgroundColor: '#F1EBFB' },
  fail: { textColor: '#B5231C', backgroundColor: '#FDEBE9' },
};

const TOP: Style = { alignVertical: 'top' };

function totalRows(totals: Total[], report: Report): Row[] {
  if (totals.length === 0) return [];
  const titles = ['', 'Books', 'Dashboard', 'Net difference', `Of ${baseName(report)}`, 'Gross difference'];
  const rows = totals.map((total) => [
    text(unitName(total), BOLD),
    amount(total.books),
    amount(total.dashboard),
    amount(total.net, BOLD),
    ratioCell(ratioToBooks(total.net, total, report)),
    amount(total.gross),
  ]);
  return [[], title('Totals'), heading(titles, (column) => column > 0), ...rows];
}

function checkRows(report: Report, widths: number[]): Row[] {
  const checks = checksOf(report).map(([name, check]) => [
    text(CHECK_TITLES[name], { ...BOLD, ...TOP }),
    text(VERDICT_WORDS[check.verdict], { ...BOLD, ...TOP, ...TONES[check.verdict] }),
    ...paragraph(`${againstLimit(check)}. ${check.summary}`, widths.slice(2)),
  ]);
  const skipped = report.skipped.map(({ check, reason }) => [
    text(CHECK_TITLES[check], { ...BOLD, ...TOP }),
    text('Not checked', { ...SOFT, ...TOP }),
    ...paragraph(`The ${check} check ${reason}.`, widths.slice(2), SOFT),
  ]);
  return [[], title('Checks'), ...checks, ...skipped];
}

function stageRows(report: Report): Row[] {
  const rows = configuredStages(report).map((name) => {
    const stage = report.stages[name];
    const label = text(`${STAGE_TITLES[name]} (${SYSTEMS[name]})`);
    if (!stage) return [label, text('not read', { align: 'right' })];
    const format = stage.accuracy === 'exact' ? {} : { format: `"${QUALIFIERS[stage.accuracy]}"#,##0` };
    return [
      label,
      countCell(stage.rows, format),
      text(describeUncertainty(stage) ?? '', { ...SOFT, indent: 1, align: 'left' }),
    ];
  });
  return [[], title('Rows at each stage'), ...rows];
}

function causeRows({ diagnosis, causes }: Report, widths: number[]): Row[] {
  const texts = [
    ...(diagnosis ? [diagnosis.summary] : []),
    ...causes.map(({ summary, basis, id }) => `${summary} (${basis}; ${id})`),
  ];
  return texts.length > 0 ? [[], title('Cause'), ...texts.map((value) => paragraph(value, widths))] : [];
}

function signOff({ runId }: Report): Row[] {
  const box: Style = { ...RULED, height: 30, leftBorderStyle: 'thin', leftBorderColor: '#D9DEE6' };
  const blank = (columns: number): Row => [
    { ...box, ...(columns > 1 && { columnSpan: columns }) },
    ...Array(columns - 1).fill(null),
  ];
  return [
    [],
    title('Sign-off'),
    heading([`Role`, 'Name', '', 'Signature', '', 'Date'], () => false),
    ...['Prepared by', 'Reviewed by', 'Approved by'].map((role) => [
      text(role, RULED),
      ...blank(2),
      ...blank(2),
      ...blank(1),
    ]),
    [text('Comments', RULED), ...blank(5)],
    [text(`This sign-off is for run ${runId}.`, SOFT)],
  ];
}

export function summarySheet(report: Report): Sheet {
  const totals = totalsOf(report) ?? [];
  const width = widthFor(totals.flatMap(({ books, dashboard, net, gross }) => [books, dashboard, net, gross]));
  const widths = [24, width, width, width, 18, width];
  const tone = TONES[report.verdict];
  const ground = { backgroundColor: tone.backgroundColor };
  const findings = report.comparison?.findings.map(({ summary }) => summary) ?? [];
  const notices = [...remarks(report), ...(report.comparison ? listNotices(report) : []), ...findings];
  const rows = [
    paragraph(`${report.pipeline} · ${periodOf(report)} · ${report.window.timezone}`, widths, ground),
    paragraph(headline(report), widths, { ...tone, ...BOLD, fontSize: 16 }),
    paragraph(lead(report), widths, ground),
    ...notices.map((notice) => paragraph(notice, widths, NOTICE)),
    ...totalRows(totals, report),
    ...checkRows(report, widths),
    ...stageRows(report),
    ...causeRows(report, widths),
    ...signOff(report),
  ];
  return { name: 'Summary', widths, rows };
}
