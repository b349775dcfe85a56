// Folds a run's news into as few notices as will do.
import { ageOf, daysBetween, spanOf } from '../model/days.ts';
import { blockersOf, isWholeDay, type Outcome } from '../model/outcome.ts';
import type { Notice, OpenDay } from '../model/page.ts';
import { needsPage, type Report, severity } from '../model/report.ts';
import { dayIn, type Ledger, RECHECK_DAYS } from './ledger.ts';
import { markSent } from './news.ts';

type Draft = Omit<Notice, 'resolves' | 'stillOpen'>;

export interface Occasion {
  pager: string;
  lastNight: string;
  /** A backfill sends at most one notice. */
  backfill: boolean;
}

const periodKeyOf = ({ date, window }: Report): string => date ?? `${window.from}_${window.to}`;
const periodKeysOf = (outcomes: Outcome[]): string[] => outcomes.map(({ report }) => periodKeyOf(report));
const isBad = ({ report }: Outcome): boolean => needsPage(report.verdict);

function groupBy<Key>(outcomes: Outcome[], keyOf: (outcome: Outcome) => Key): [Key, Outcome[]][] {
  const groups = new Map<Key, Outcome[]>();
  for (const outcome of outcomes) groups.set(keyOf(outcome), [...(groups.get(keyOf(outcome)) ?? []), outcome]);
  return [...groups];
}

/** A report that several sources held up goes with the one that held up the most. */
function outages(blocked: Outcome[]): Draft[] {
  const counts = new Map<string, number>();
  for (const source of blocked.flatMap(({ report }) => blockersOf(report) ?? [])) {
    counts.set(source, (counts.get(source) ?? 0) + 1);
  }
  const worstFirst = [...counts].sort(([a, m], [b, n]) => n - m || a.localeCompare(b)).map(([source]) => source);
  const sourceOf = ({ report }: Outcome): string | undefined =>
    worstFirst.find((source) => blockersOf(report)?.includes(source));
  return groupBy(blocked, sourceOf).map(([source, outcomes]) => ({
    kind: 'outage',
    incidentKey: `tieout/${source === undefined ? 'run' : `source/${source}`}/${periodKeysOf(outcomes).sort().at(-1)}`,
    ...(source !== undefined && { source }),
    outcomes,
  }));
}

function together(outcomes: Outcome[]): Draft[] {
  const [first] = outcomes;
  if (!first) return [];
  if (outcomes.length === 1) {
    return [
      { kind: 'page', incidentKey: `tieout/pipeline/${first.report.pipeline}/${periodKeyOf(first.report)}`, outcomes },
    ];
  }
  const pipelines = [...new Set(outcomes.map(({ report }) => report.pipeline))];
  const scope = pipelines.length === 1 ? `${pipelines[0]}/` : '';
  return [{ kind: 'summary', incidentKey: `tieout/summary/${scope}${spanOf(periodKeysOf(outcomes))}`, outcomes }];
}

function draftsOf(ledger: Ledger, news: Outcome[], { pager, backfill }: Occasion): Draft[] {
  const blocked = news.filter(({ report }) => blockersOf(report));
  const own = news.filter((outcome) => isBad(outcome) && !blocked.includes(outcome));
  const isTonights = ({ reason }: Outcome): boolean => reason === 'lastNight' || reason === 'requested';
  const toldUnder = ({ report }: Outcome): string =>
    dayIn(ledger, report)?.told.find((told) => told.pager === pager)?.incidentKey ?? '';
  const recovered = news.filter((outcome) => !isBad(outcome));
  const drafts = [
    ...own.filter(isTonights).flatMap((outcome) => together([outcome])),
    ...outages(blocked),
    ...together(own.filter((outcome) => !isTonights(outcome))),
    ...groupBy(recovered, toldUnder).map(
      ([incidentKey, outcomes]): Draft => ({ kind: 'recovery', incidentKey, outcomes }),
    ),
  ];
  if (!backfill || drafts.length <= 1) return drafts;
  return together(news).map((draft) => (news.some(isBad) ? draft : { ...draft, kind: 'recovery' }));
}

function openKeys({ days }: Ledger, pager: string): Set<string> {
  return new Set(days.flatMap(({ told }) => told.flatMap((entry) => (entry.pager === pager ? entry.incidentKey : []))));
}

function stillOpen(ledger: Ledger, { outcomes }: Draft, news: Outcome[], { lastNight }: Occasion): OpenDay[] {
  const pipelines = new Set(outcomes.map(({ report }) => report.pipeline));
  const inTheNews = new Set(news.map(({ report }) => isWholeDay(report) && dayIn(ledger, report)));
  return ledger.days
    .filter((day) => pipelines.has(day.pipeline) && !inTheNews.has(day))
    .flatMap(({ pipeline, date, verdict }): OpenDay[] => {
      const before = daysBetween(date, lastNight);
      const open = (verdict === 'fail' || verdict === 'error') && before >= 0 && before <= RECHECK_DAYS;
      return open ? [{ pipeline, date, verdict, ageDays: ageOf(date, lastNight) }] : [];
    })
    .sort((a, b) => b.ageDays - a.ageDays);
}

export function noticesFor(ledger: Ledger, news: Outcome[], occasion: Occasion): Notice[] {
  const worstFirst = news.toSorted((a, b) => severity(b.report.verdict) - severity(a.report.verdict));
  const afterwards = structuredClone(ledger);
  return draftsOf(ledger, worstFirst, occasion).map((draft) => {
    const notice = { ...draft, resolves: [], stillOpen: stillOpen(ledger, draft, news, occasion) };
    const before = openKeys(afterwards, occasion.pager);
    markSent(afterwards, notice, occasion.pager);
    const after = openKeys(afterwards, occasion.pager);
    return { ...notice, resolves: [...before].filter((key) => !after.has(key)) };
  });
}
