import { limitPercent } from '../../core/figures.ts';
import { CHECK_NAMES, type Check, type CheckName, type Report, type Verdict } from '../../core/report.ts';
import { describeLimits, describeValue } from '../phrases.ts';
import { html, type Markup } from './markup.ts';

const TITLES: Record<CheckName, string> = {
  deviation: 'Dashboard vs books',
  duplicates: 'Duplicated rows',
  ingestion: 'Inserted vs sent',
};

const BADGES: Record<Verdict, string> = { pass: '✓ Pass', warn: '! Warning', error: '? Error', fail: '✗ Fail' };

/** Floats here only place marks on a line; every figure shown is exact. */
function gauge({ value, limits }: Check): Markup | undefined {
  if (value === null) return undefined;
  const [at, above, below] = [Number(value), Number(limits.above), Number(limits.below ?? 0)];
  // A far value rests at the end of the line, so that the limits stay apart.
  const span = above + below || 1;
  const margin = (beyond: number): number => Math.min(Math.max(beyond * 1.15, span * 0.6), span * 2);
  const start = limits.below === null ? 0 : -below - margin(-at - below);
  const end = above + margin(at - above);
  const place = (ratio: number): number => Math.min(100, Math.max(0, ((ratio - start) / (end - start)) * 100));
  const left = (ratio: number): string => `left:${place(ratio).toFixed(1)}%`;
  return html`<div class="gauge" aria-hidden="true">
    <div class="allowed" style="${left(-below)};width:${(place(above) - place(-below)).toFixed(1)}%"></div>
    ${below > 0 && html`<span class="tick" style="${left(-below)}">-${limitPercent(limits.below ?? '0')}</span>`}
    <span class="tick" style="${left(above)}">+${limitPercent(limits.above)}</span>
    <div class="needle" style="${left(at)}"></div>
  </div>`;
}

function card(name: CheckName, report: Report): Markup {
  const check = report.checks[name];
  const head = (badge: string): Markup =>
    html`<div class="check-head"><h3>${TITLES[name]}</h3><span class="badge">${badge}</span></div>`;
  if (!check) {
    const reason = report.skipped.find((skipped) => skipped.check === name)?.reason;
    return html`<div class="check">${head('Not set up')}<p class="soft">The ${name} check ${reason}.</p></div>`;
  }
  return html`<div class="check ${check.verdict}">
    ${head(BADGES[check.verdict])}
    <p><span class="value">${check.value === null ? '–' : describeValue(check)}</span>
      <span class="soft">${name}, limit ${describeLimits(check.limits)}</span></p>
    ${gauge(check)}
    <p>${check.summary}</p>
  </div>`;
}

export function checkCards(report: Report): Markup {
  return html`<div class="checks">${CHECK_NAMES.map((name) => card(name, report))}</div>`;
}
