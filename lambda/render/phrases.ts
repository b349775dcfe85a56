// Wording that the page, the terminal and the HTML share.
import { DateTime } from 'luxon';
import { counted, grouped, limitPercent, money, signedPercent } from '../model/figures.ts';
import {
  type Accuracy,
  type Check,
  type KafkaFigures,
  type Limits,
  type Report,
  STAGE_NAMES,
  type StageError,
  type StageName,
} from '../model/report.ts';

export function windowInLocalTime({ window }: Report): string {
  const local = (instant: string): string =>
    DateTime.fromISO(instant, { zone: window.timezone })
      .toFormat('yyyy-MM-dd HH:mm:ss.SSS')
      .replace(/(:00)?\.000$/, '');
  return `${local(window.from)} to ${local(window.to)}`;
}

export function periodOf(report: Report): string {
  return report.date ?? windowInLocalTime(report);
}

export function describeLimits({ below, above }: Limits): string {
  if (below === null) return limitPercent(above);
  return below === above ? `±${limitPercent(above)}` : `-${limitPercent(below)} to +${limitPercent(above)}`;
}

export function describeValue({ value, threshold }: Check): string {
  return value === null ? 'no ratio' : signedPercent(value, threshold);
}

export function againstLimit(check: Check): string {
  return `${describeValue(check)} (limit ${describeLimits(check.limits)})`;
}

/** The stages that the pipeline has, whether or not they could be read. */
export function configuredStages({ stages, errors }: Report): StageName[] {
  return STAGE_NAMES.filter((name) => stages[name] || errors.some(({ stage }) => stage === name));
}

/** What goes before a stage's figure. */
export const QUALIFIERS: Record<Accuracy, string> = {
  exact: '',
  estimate: 'about ',
  atLeast: 'at least ',
  atMost: 'at most ',
};

type Counted = Pick<KafkaFigures, 'rows' | 'accuracy' | 'interval' | 'bounds'>;

/** What the figure alone does not say: that it is an estimate, and where the true count lies. */
export function describeUncertainty({ accuracy, interval, bounds, rows }: Counted): string | undefined {
  if (accuracy === 'exact') return undefined;
  const { low = 0, high = null } = interval ?? bounds ?? {};
  const floor = low > 0 && !(accuracy === 'atLeast' && low === rows) ? `at least ${grouped(low)}` : undefined;
  const range = high === null || low === high ? floor : `${grouped(low)} to ${grouped(high)}`;
  if (accuracy !== 'estimate') return range;
  return range ? `an estimate: ${range}` : 'an estimate';
}

export function describeRows(stage: Counted): string {
  const uncertainty = describeUncertainty(stage);
  return `${QUALIFIERS[stage.accuracy]}${counted(stage.rows, 'row')}${uncertainty ? ` (${uncertainty})` : ''}`;
}

export function describeStageError({ stage, source, message }: StageError): string {
  return `The ${stage} stage could not be read from ${source}: ${message}${message.endsWith('.') ? '' : '.'}`;
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

const MOST_CURRENCIES = 5;

export function stageLines(report: Report): string[] {
  return configuredStages(report).map((name) => {
    const stage = report.stages[name];
    const label = name.padEnd('duplicates'.length + 1);
    if (!stage) return `${label}could not be read`;
    const amounts = 'amounts' in stage ? stage.amounts.map(({ amount, currency }) => money(amount, currency)) : [];
    const shown = amounts.length > MOST_CURRENCIES ? [`${amounts.length} currencies`] : amounts;
    return `${label}${[describeRows(stage), ...shown].join(' | ')}`;
  });
}

/** Errors that no check's summary carries, and the report's own notes. */
export function remarks({ errors, checks, notes }: Report): string[] {
  const told = (message: string): boolean => Object.values(checks).some(({ summary }) => summary.includes(message));
  const untold = errors.filter(({ message }) => !told(message));
  return [...untold.map(describeStageError), ...notes];
}

/** Text from a database must not break a line or steer a terminal. */
export function plainLines(lines: string[]): string[] {
  return lines.map((line) => line.replace(/\p{Cc}/gu, ' '));
}
