import Big from 'big.js';
import { ratio } from '../../model/decimal.ts';
import { counted, grouped } from '../../model/figures.ts';
import type { Bridge, Report } from '../../model/report.ts';
import { isZero, type Total } from '../../model/totals.ts';
import { LINE_NAMES, listNotices } from '../wording.ts';
import { whereabouts } from './differences.ts';
import { html, type Markup } from './markup.ts';
import { folded, notice } from './parts.ts';
import { waterfall } from './waterfall.ts';

const OPEN_CURRENCIES = 2;
const DRAWN_CURRENCIES = 30;

const differs = (bridge: Bridge): boolean =>
  LINE_NAMES.some((name) => bridge[name].rows > 0 || !isZero(bridge[name].amount));

/** Currencies cannot be ranked by amount, so the one that is furthest off comes first. */
function worstFirst(a: Total, b: Total): number {
  const distance = ({ net, books }: Total): number =>
    Big(ratio(net, books) ?? (isZero(net) ? 0 : 1e12))
      .abs()
      .toNumber();
  return distance(b) - distance(a);
}

export function bridgeSection(totals: Total[], report: Report): Markup | false {
  const { comparison, bridge } = report;
  const notices = listNotices(report);
  if (!comparison) return html`<p class="soft remark">${notices}</p>`;

  const warnings = [...notices, ...comparison.findings.map(({ summary }) => summary)].map(notice);
  const differing = totals.toSorted(worstFirst).flatMap((total) => {
    const lines = bridge.find(({ currency }) => currency === total.currency);
    return lines && differs(lines) ? [{ total, lines }] : [];
  });
  if (differing.length === 0) {
    const matched = warnings.length === 0 && comparison.differingKeys === 0;
    return html`${matched && html`<p class="remark">Every record was compared, and none differs.</p>`}${warnings}`;
  }

  const { differingKeys, listedKeys } = comparison;
  const currencies = differing.slice(0, DRAWN_CURRENCIES).map(({ total, lines }, index) => {
    const open = index < OPEN_CURRENCIES;
    const content = html`${waterfall(lines, total, report, open && totals.length > 1)}${whereabouts(comparison, total, report)}`;
    return open ? content : folded(`The difference in ${total.currency ?? 'no currency'}`, content);
  });
  return html`<h2>What makes up the difference</h2>
    ${
      differingKeys > 0 &&
      html`<p>${counted(differingKeys, 'record')} ${differingKeys === 1 ? 'differs' : 'differ'}.
        <a href="differences.csv">differences.csv</a> lists ${listedKeys < differingKeys ? grouped(listedKeys) : 'each'} of them.</p>`
    }
    ${warnings}${currencies}
    ${differing.length > DRAWN_CURRENCIES && notice(`${differing.length} currencies differ; the workbook has the bridges of them all.`)}`;
}
