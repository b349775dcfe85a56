import type { Entry } from '../model/history.ts';
import { INDEX_PAGE } from '../model/layout.ts';
import { checksOf, type Report } from '../model/report.ts';
import { totalsOf } from '../model/totals.ts';
import { bridgeSection } from './html/bridge.ts';
import { causesSection, repairSection, signalsSection } from './html/causes.ts';
import { checkCards } from './html/checks.ts';
import { evidenceSection } from './html/evidence.ts';
import { forensicsSection } from './html/forensics.ts';
import { historySection } from './html/history.ts';
import { html } from './html/markup.ts';
import { htmlPage, notice } from './html/parts.ts';
import { stagesSection } from './html/stages.ts';
import { REPORT_STYLE } from './html/style.ts';
import { totalsSection } from './html/totals.ts';
import { periodOf, remarks } from './phrases.ts';
import { headline, lead } from './wording.ts';

export interface Surroundings {
  /** The pipeline's other days. */
  history: Entry[] | 'unreadable';
  /** The way from the page's folder up to the top of the store. */
  top: string;
}

/** What finance needs comes first, then what an engineer needs, then the auditor's evidence. */
export function renderHtml(report: Report, { history, top }: Surroundings = { history: [], top: '../../' }): string {
  const { verdict, pipeline } = report;
  const totals = totalsOf(report);
  const body = html`<header class="${verdict}">
  <p><b><bdi>${pipeline}</bdi></b> · ${periodOf(report)} · ${report.window.timezone}</p>
  <h1>${headline(report)}</h1>
  <p class="lead">${lead(report)}</p>
</header>
<nav>
  <a href="report.xlsx">Workbook</a><a href="differences.csv">Differences (CSV)</a><a href="report.json">JSON</a><a href="${top}${INDEX_PAGE}">All days</a>
</nav>
<main>
  ${remarks(report).map(notice)}
  ${totals && [totalsSection(totals, report), bridgeSection(totals, report)]}
  ${checksOf(report).length > 0 && [checkCards(report), historySection(report, history, top)]}
  ${causesSection(report)}
  ${stagesSection(report)}
  ${forensicsSection(report)}
  ${signalsSection(report.signals ?? [])}
  ${report.repair && repairSection(report.repair)}
  ${evidenceSection(report)}
</main>`;
  return htmlPage(`${verdict.toUpperCase()}: ${pipeline}, ${periodOf(report)}`, REPORT_STYLE, body);
}
