// The words that every format shares, so that no two of them disagree.

import { DateTime } from 'luxon';
import { counted, grouped, isZero, limitPercent, money, ratio, shortened, signedPercent } from '../model/figures.ts';
import {
  type Accuracy,
  amountIn,
  type Check,
  type CheckName,
  checksOf,
  DIFFERENCE_KINDS,
  hasGoneShards,
  type KafkaFigures,
  type Limits,
  type MeasureTotal,
  type Report,
  type SliceTotal,
  STAGE_NAMES,
  type StageError,
  type StageName,
  type Total,
  VERDICTS,
  type Verdict,
} from '../model/report.ts';
import { baseOf } from '../model/slices.ts';

function windowInLocalTime({ window }: Report): string {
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

export function describeValue({ value, threshold, decidedBy }: Check): string {
  if (decidedBy?.kind === 'keys') return 'too many keys differ';
  if (decidedBy?.kind === 'slices') return `totals by ${named([decidedBy.name])} differ`;
  if (value === null) return decidedBy ? `${named([decidedBy.name])} differs` : 'no ratio';
  return `${signedPercent(value, threshold)}${decidedBy ? ` in ${named([decidedBy.name])}` : ''}`;
}

/** Slices and keys have limits of their own, which the check's summary states. */
export function limitOf({ decidedBy, limits }: Check): string {
  return decidedBy && decidedBy.kind !== 'measure' ? 'beyond their own limit' : `limit ${describeLimits(limits)}`;
}

export function againstLimit(check: Check): string {
  return `${describeValue(check)} (${limitOf(check)})`;
}

const MOST_NAMED = 8;
const LONGEST_NAME = 80;

/** A list that fits a sentence, however many there are. */
export function named(names: string[]): string {
  const shown = names.slice(0, MOST_NAMED).map((name) => shortened(name, LONGEST_NAME));
  return `${shown.join(', ')}${names.length > MOST_NAMED ? ` and ${grouped(names.length - MOST_NAMED)} more` : ''}`;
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

export function describeStageError({ stage, source, message, hasTotals }: StageError): string {
  const fault = hasTotals
    ? `was read from ${source}, but not all of it could be compared`
    : `could not be read from ${source}`;
  return `The ${stage} stage ${fault}: ${message}${message.endsWith('.') ? '' : '.'}`;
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

export const VERDICT_WORDS: Record<Verdict, string> = { pass: 'Pass', warn: 'Warning', error: 'Error', fail: 'Fail' };

export const STAGE_TITLES: Record<StageName, string> = {
  business: 'Books',
  kafka: 'Sent',
  partLog: 'Inserted',
  raw: 'Stored',
  aggregate: 'Dashboard',
};

export const SYSTEMS: Record<StageName, string> = {
  business: 'business DB',
  kafka: 'Kafka',
  partLog: 'part log',
  raw: 'raw rows',
  aggregate: 'aggregate',
};

export const CHECK_TITLES: Record<CheckName, string> = {
  deviation: 'Dashboard vs books',
  duplicates: 'Duplicated rows',
  ingestion: 'Inserted vs sent',
};

export const LINE_NAMES = [...DIFFERENCE_KINDS, 'unexplained'] as const;
type LineName = (typeof LINE_NAMES)[number];

export const LINES: Record<LineName, { title: string; meaning: string }> = {
  timing: { title: 'Timing', meaning: 'Across midnight' },
  missing: { title: 'Missing', meaning: 'In the books only' },
  extra: { title: 'Extra', meaning: 'Not in the books' },
  duplicated: { title: 'Duplicated', meaning: 'Counted more than once' },
  changed: { title: 'Changed', meaning: 'With another amount' },
  unexplained: { title: 'Unexplained', meaning: 'Not traced to a record' },
};

export function meaningOf(line: LineName, { comparison }: Report): string {
  return line === 'changed' && comparison?.keysDifferingOnlyInColumns
    ? 'With another amount or value'
    : LINES[line].meaning;
}

/** After an unfinished comparison the other lines are unknown, and their zeros must not be shown as found. */
export function knownLines({ comparison }: Report): readonly LineName[] {
  return comparison?.unfinished ? ['unexplained'] : LINE_NAMES;
}

export function headline({ verdict, checks }: Report): string {
  const totalsAgree = checks.deviation?.verdict === 'pass';
  const meanings: Record<Verdict, string> = {
    pass: checks.deviation ? 'the figures that were compared agree' : 'the checks found no fault',
    warn: totalsAgree ? 'the totals agree, but something needs a look' : 'something needs a look',
    error: 'the figures could not be confirmed',
    fail: totalsAgree ? 'the totals agree, but the rows behind them do not' : 'the figures do not agree',
  };
  return `${VERDICT_WORDS[verdict]}: ${meanings[verdict]}`;
}

const UNCONFIRMED = 'Do not rely on these figures until the check has been run again.';

/** What explains the verdict. An error's technical cause is left to its check. */
export function lead(report: Report): string {
  if (report.verdict === 'error' && report.errors.length > 0) {
    const sources = [...new Set(report.errors.filter(({ hasTotals }) => !hasTotals).map(({ source }) => source))];
    return sources.length > 0
      ? `Data could not be read from ${sources.join(' and ')}. ${UNCONFIRMED}`
      : `The totals were read, but not all that this pipeline asks for could be compared. ${UNCONFIRMED}`;
  }
  const check = checksOf(report).find(([, { verdict }]) => verdict === report.verdict)?.[1];
  const reason = check ?? report.signals?.find(({ status }) => status === 'warn');
  if (!reason && hasGoneShards(report.stages))
    return 'A shard has gone since the previous report, so the figures may not cover the whole business.';
  return reason?.summary ?? (report.verdict === 'error' ? `The check did not finish. ${UNCONFIRMED}` : '');
}

export function signed(amount: string): string {
  return isZero(amount) || amount.startsWith('-') ? grouped(amount) : `+${grouped(amount)}`;
}

/** A difference with its sign and its unit. */
export function signedIn(amount: string, { unit, currency }: Pick<Total, 'unit' | 'currency'>): string {
  const suffix = unit === 'rows' ? (/^-?1$/.test(amount) ? 'row' : 'rows') : currency;
  return suffix ? `${signed(amount)} ${suffix}` : signed(amount);
}

/** The side that the books' records were held against. */
export function comparedSide({ comparison }: Report): string {
  return STAGE_TITLES[comparison?.against ?? 'aggregate'];
}

/** Whether the books and the dashboard were read only for other checks. */
export function skipsTotals({ skipped }: Report): boolean {
  return skipped.some(({ check, onPurpose }) => check === 'deviation' && onPurpose);
}

/** Why a list of differences is not the whole story. An empty list must never read as a pass. */
export function listNotices(report: Report): string[] {
  const { comparison, bridge, stages, skipped } = report;
  if (skipsTotals(report)) return ['Records were not compared, because the configuration skips that check.'];
  if (!comparison) {
    const hasTotals = stages.business && stages.aggregate;
    if (hasTotals) return ['Records were not compared one by one, only their totals.'];
    const isSetUp = !skipped.some(({ check }) => check === 'deviation');
    return [
      `Records were not compared, because ${isSetUp ? 'data could not be read' : 'this pipeline has no books and dashboard to compare'}.`,
    ];
  }
  if (comparison.unfinished) {
    return [
      `The comparison of records did not finish, so none is listed: ${comparison.unfinished.replace(/\.?$/, '.')}`,
    ];
  }
  const { differingKeys, listedKeys, against } = comparison;
  const untraced = bridge.filter(({ unexplained }) => !isZero(unexplained.amount));
  const amounts = untraced.map(({ unexplained, currency }) => money(unexplained.amount, currency)).join('; ');
  const rollUp = against === 'raw' ? ' Records were compared with the stored rows, which the dashboard rolls up.' : '';
  return [
    ...(listedKeys < differingKeys
      ? [
          `The list is cut: differences.csv holds ${grouped(listedKeys)} of the ${counted(differingKeys, 'differing record')}. The bridge counts them all.`,
        ]
      : []),
    ...(untraced.length > 0 ? [`No record accounts for a difference of ${amounts}.${rollUp}`] : []),
    ...unlistedDifferences(report),
  ];
}

function unlistedDifferences({ measures = [], dimensions = [], comparison }: Report): string[] {
  const totals = [
    ...new Set(measures.filter(({ difference }) => !isZero(difference)).map(({ name }) => `of ${name}`)),
    ...dimensions.filter(({ differing }) => differing > 0).map(({ name }) => `by ${name}`),
  ];
  if (totals.length === 0 || comparison?.differingKeys) return [];
  return [`The totals ${named(totals)} differ, although no record differs in what was compared record by record.`];
}

// What a total is measured in and against, the same in the page and the workbook. The base is the deviation check's.

export function ratioToBooks(amount: string, { currency, books }: Total, { stages }: Report): string | null {
  const gross = stages.business?.grossAmounts;
  return ratio(amount, gross?.length ? amountIn(gross, currency) : books);
}

export const shareOf = (figures: MeasureTotal | SliceTotal): string | null =>
  ratio(figures.difference, baseOf(figures));

export const countsRows = ({ stages }: Report): boolean =>
  !stages.business?.amounts.length && !stages.aggregate?.amounts.length;

export function baseName({ stages }: Report): string {
  return stages.business?.grossAmounts?.length ? 'the gross books' : 'the books';
}

/** A measure may have a gross base where there is no amount to have one. */
export function shareTitle(rows: (MeasureTotal | SliceTotal)[]): string {
  return rows.some(({ base }) => base) ? 'Of the gross books' : 'Of the books';
}

export function unitName({ unit, currency }: Total): string {
  return unit === 'rows' ? 'Rows' : (currency ?? 'Amount');
}

/** Such as "Fail 2" and "Pass 28", the worst first. */
export function verdictCounts(verdicts: Verdict[]): string[] {
  return VERDICTS.toReversed().flatMap((verdict) => {
    const count = verdicts.filter((found) => found === verdict).length;
    return count > 0 ? `${VERDICT_WORDS[verdict]} ${grouped(count)}` : [];
  });
}
