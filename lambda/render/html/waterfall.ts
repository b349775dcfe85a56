import Big from 'big.js';
import { counted, grouped } from '../../model/figures.ts';
import type { Bridge, Report } from '../../model/report.ts';
import { isZero, type Total } from '../../model/totals.ts';
import { baseName, unitName } from '../base.ts';
import { knownLines, LINES, signed, signedIn } from '../wording.ts';
import { html, type Markup } from './markup.ts';
import { figure, share } from './parts.ts';
import { shareOfBooks } from './totals.ts';

// The steps keep at least a fifth of the width.
const LONGEST_WHOLE_TOTAL = 4;
const CUT_TOTAL = 0.4;

/** Levels are distances from the books' total, so that a float loses nothing of a cent beside 38 digits. */
function axis(levels: number[], books: number): { place(level: number): number; foot: number; isCut: boolean } {
  const [lowest, highest] = [Math.min(...levels), Math.max(...levels)];
  const steps = highest - lowest;
  const zero = -books;
  const isCut = steps > 0 && Math.max(lowest - zero, zero - highest) > LONGEST_WHOLE_TOTAL * steps;
  const cutFoot = zero < lowest ? lowest - CUT_TOTAL * steps : highest + CUT_TOTAL * steps;
  const foot = isCut ? cutFoot : zero;
  const [start, end] = [Math.min(lowest, foot), Math.max(highest, foot)];
  return { place: (level) => (level - start) / (end - start), foot, isCut };
}

function doubledNote({ comparison }: Report, total: Total): string | undefined {
  const { payments, refunds } = comparison?.doubled.find(({ currency }) => currency === total.currency) ?? {};
  if (!payments || !refunds || refunds.rows === 0) return undefined;
  return `Duplicated holds ${counted(payments.rows, 'payment')} (${signedIn(payments.amount, total)}) and ${counted(refunds.rows, 'refund')} (${signedIn(refunds.amount, total)}).`;
}

export function waterfall(bridge: Bridge, total: Total, report: Report, titled: boolean): Markup {
  let running = Big(0);
  const steps = knownLines(report).map((name) => {
    const from = running.toNumber();
    running = running.plus(bridge[name].amount);
    return { name, ...bridge[name], from, to: running.toNumber() };
  });
  const { place, foot, isCut } = axis([0, ...steps.map(({ to }) => to)], Number(total.books));
  const bar = (kind: string, from: number, to: number): Markup => {
    const [left, right] = [place(Math.min(from, to)), place(Math.max(from, to))];
    return html`<i class="${kind}" style="left:${share(left)};width:${share(right - left)}"></i>`;
  };

  const totalRow = (title: string, amount: string, level: number): Markup => html`<tr class="total">
    <th>${title}</th><td class="sum count"></td><td class="sum amount">${figure(grouped(amount))}</td><td class="sum part"></td>
    <td class="track" aria-hidden="true"><div>${!isZero(amount) && bar(`whole ${isCut ? (foot < level ? 'cut-left' : 'cut-right') : ''}`, foot, level)}${bar('level', level, level)}</div></td>
  </tr>`;
  const stepRow = ({ name, rows, amount, from, to }: (typeof steps)[number]): Markup => {
    const moves = !isZero(amount);
    return html`<tr class="${moves || rows > 0 ? 'step' : 'step nil'}">
      <th><span class="name">${LINES[name].title}</span> <span class="soft">${LINES[name].meaning}</span></th>
      <td class="sum count">${rows > 0 && html`${figure(rows)}<span class="narrow"> ${rows === 1 ? 'record' : 'records'}</span>`}</td>
      <td class="sum amount">${figure(signed(amount))}</td>
      <td class="sum part">${moves && figure(shareOfBooks(amount, total, report) ?? '')}</td>
      <td class="track" aria-hidden="true"><div>${moves && bar(amount.startsWith('-') ? 'down' : 'up', from, to)}${bar('level before', from, from)}${bar('level after', to, to)}</div></td>
    </tr>`;
  };

  const netShare = shareOfBooks(total.net, total, report);
  return html`<figure>
    ${titled && html`<figcaption>${total.currency ?? 'No currency'}</figcaption>`}
    <table class="bridge">
      <thead><tr><th></th><th class="sum">Records</th><th class="sum">${unitName(total)}</th><th class="sum">Of ${baseName(report)}</th><th class="track"></th></tr></thead>
      <tbody>${totalRow('Books', total.books, 0)}${steps.map(stepRow)}${totalRow('Dashboard', total.dashboard, running.toNumber())}</tbody>
    </table>
    <p class="soft">${doubledNote(report, total)}
      ${isCut && `The steps are magnified, and the totals’ bars cut short.${netShare ? ` The whole difference is ${netShare} of ${baseName(report)}.` : ''}`}</p>
  </figure>`;
}
