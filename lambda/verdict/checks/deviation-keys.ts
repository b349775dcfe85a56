// What the comparison of keys adds to the deviation check. It can raise a pass to a warning; only totals fail.
import { counted, grouped, money } from '../../model/figures.ts';
import { type Bridge, type Comparison, DIFFERENCE_KINDS } from '../../model/report.ts';
import { sentences } from './finding.ts';

const CURRENCIES_NAMED = 3;

function differing({ differingKeys, against }: Comparison, bridge: Bridge[], hasAmounts: boolean): string {
  const kinds = DIFFERENCE_KINDS.flatMap((kind) => {
    const keys = bridge.reduce((sum, lines) => sum + lines[kind].rows, 0);
    return keys > 0 ? [[kind, keys] as const] : [];
  });
  // A key whose currency changed is on the lines of two currencies.
  const split = kinds.map(([kind, keys]) => `${grouped(kinds.length === 1 ? differingKeys : keys)} ${kind}`);
  const gross = bridge.filter(({ gross }) => /[1-9]/.test(gross)).map(({ gross, currency }) => money(gross, currency));
  const others = gross.length > CURRENCIES_NAMED ? ' and more in other currencies' : '';
  return sentences(
    `${counted(differingKeys, 'key')} ${differingKeys === 1 ? 'differs' : 'differ'}${against === 'raw' ? ' in the raw rows' : ''}:`,
    `${split.join(', ')}.`,
    hasAmounts &&
      gross.length > 0 &&
      `The gross difference is ${gross.slice(0, CURRENCIES_NAMED).join(', ')}${others}.`,
  );
}

export function keyWarnings(comparison: Comparison, bridge: Bridge[], hasAmounts: boolean): string[] {
  if (comparison.unfinished !== undefined)
    return [`The comparison of keys did not finish, so only the totals were judged: ${comparison.unfinished}.`];
  return [
    ...(comparison.differingKeys > 0 ? [differing(comparison, bridge, hasAmounts)] : []),
    ...comparison.findings.map(({ summary }) => summary),
  ];
}

export function agreement({ against, droppedZeroKeys }: Comparison): string {
  return sentences(
    against === 'raw' ? 'Every key agrees with the raw rows.' : 'Every key agrees.',
    !!droppedZeroKeys &&
      `The table sums its rows, and so keeps none for ${counted(droppedZeroKeys, 'key')} worth zero.`,
  );
}
