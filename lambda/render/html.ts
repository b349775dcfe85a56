import { checksOf, type Report, type Verdict } from '../core/report.ts';
import { checkCards } from './html/checks.ts';
import { evidenceSection } from './html/evidence.ts';
import { html } from './html/markup.ts';
import { stageCharts } from './html/stages.ts';
import { STYLE } from './html/style.ts';
import { periodOf, remarks } from './phrases.ts';

const HEADLINES: Record<Verdict, string> = {
  pass: 'Pass: the figures agree',
  warn: 'Warning: something needs a look',
  error: 'Error: the figures could not be confirmed',
  fail: 'Fail: the figures do not agree',
};

/** The one sentence that explains the verdict. An error's technical cause is left to its check's card. */
function lead(report: Report): string | undefined {
  if (report.verdict === 'error' && report.errors.length > 0) {
    const sources = [...new Set(report.errors.map(({ source }) => source))].join(' and ');
    return `Data could not be read from ${sources}. Do not rely on these figures until the check has been run again.`;
  }
  return checksOf(report).find(([, { verdict }]) => verdict === report.verdict)?.[1].summary;
}

/** One self-contained page: no script, and no request to anywhere. */
export function renderHtml(report: Report): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${report.verdict.toUpperCase()}: ${report.pipeline}, ${periodOf(report)}</title>
${STYLE}
</head>
<body>
<header class="${report.verdict}">
  <p><b>${report.pipeline}</b> · ${periodOf(report)} · ${report.window.timezone}</p>
  <h1>${HEADLINES[report.verdict]}</h1>
  <p class="lead">${lead(report)}</p>
</header>
<main>
  <h2>From the books to the dashboard</h2>
  ${stageCharts(report)}
  <h2>Each figure against its limit</h2>
  ${checkCards(report)}
  ${remarks(report).map((remark) => html`<p class="remark soft">${remark}</p>`)}
  ${evidenceSection(report)}
</main>
</body>
</html>
`.markup;
}
