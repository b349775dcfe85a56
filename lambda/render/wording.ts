// The words that finance reads, the same in the page, the workbook and the CSV.
import { counted, grouped, money } from '../model/figures.ts';
import {
  type CheckName,
  checksOf,
  DIFFERENCE_KINDS,
  type Report,
  type StageName,
  type Verdict,
} from '../model/report.ts';
import { isZero, type Total } from '../model/totals.ts';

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
export type LineName = (typeof LINE_NAMES)[number];

export const LINES: Record<LineName, { title: string; meaning: string }> = {
  timing: { title: 'Timing', meaning: 'Across midnight' },
  missing: { title: 'Missing', meaning: 'In the books only' },
  extra: { title: 'Extra', meaning: 'Not in the books' },
  duplicated: { title: 'Duplicated', meaning: 'Counted more than once' },
  changed: { title: 'Changed', meaning: 'With another amount' },
  unexplained: { title: 'Unexplained', meaning: 'Not traced to a record' },
};

/** After an unfinished comparison the other lines are unknown, and their zeros must not be shown as found. */
export function knownLines({ comparison }: Report): readonly LineName[] {
  return comparison?.unfinished ? ['unexplained'] : LINE_NAMES;
}

export function headline({ verdict, checks }: Report): string {
  const totalsAgree = checks.deviation?.verdict === 'pass';
  const meanings: Record<Verdict, string> = {
    pass: checks.deviation ? 'the figures agree' : 'the checks found no fault',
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
    const sources = [...new Set(report.errors.map(({ source }) => source))].join(' and ');
    return `Data could not be read from ${sources}. ${UNCONFIRMED}`;
  }
  const check = checksOf(report).find(([, { verdict }]) => verdict === report.verdict)?.[1];
  const reason = check ?? report.signals?.find(({ status }) => status === 'warn');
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

/** Why a list of differences is not the whole story. An empty list must never read as a pass. */
export function listNotices({ comparison, bridge, stages, skipped }: Report): string[] {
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
  ];
}
