// A day's new report, set against its stored one.
import { createHash } from 'node:crypto';
import type { Source } from '../config/sources.ts';
import { blockersOf, decidesNothing, failedChecks, undecidedChecks } from '../model/outcome.ts';
import { type Pipeline, sourcesOf, type TableStage } from '../model/pipeline.ts';
import { type CheckName, type MovedFigure, needsPage, type Report, type StageName } from '../model/report.ts';
import { changeNotes, coverageWithCarried, lostShardsNote, redefinedNote } from '../render/changes.ts';
import { describeStageError } from '../render/wording/stages.ts';
import { shardsBehindMove, shardsBehindRecovery } from '../verdict/lost-shards.ts';
import { showsDifference } from '../verdict/measure/earlier.ts';
import { movedFigures, type SideTotals } from '../verdict/moves.ts';
import { hasExpired, isDefinedAlike, lapsedChecks, withCarriedOver, withFailedKeys } from '../verdict/succession.ts';

/** What a reconciliation knows beyond its report. */
export interface Afresh {
  pipeline: Pipeline;
  totals: SideTotals;
  /** The stages whose count is the earlier report's. */
  recalled: StageName[];
}

const inKeyOrder = (_: string, value: unknown): unknown =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

const digest = (part: object): string =>
  createHash('sha256').update(JSON.stringify(part, inKeyOrder)).digest('hex').slice(0, 12);

/** For each check, all that decides what it reads, and its limits. A login decides neither. */
export function termsOfChecks(pipeline: Pipeline, sources: Record<string, Source>): Record<string, string> {
  const { business, raw, aggregate, partLog = [], timingMargin, thresholds } = pipeline;
  const kafka = pipeline.kafka && { ...pipeline.kafka, budget: undefined };
  const login = { user: undefined, password: undefined, tls: undefined, sasl: undefined, schemaRegistry: undefined };
  const reads = (...stages: (Pick<TableStage, 'source' | 'sources'> | undefined)[]): string => {
    const places = stages.flatMap((stage) => sourcesOf(stage ?? {})).map((name) => ({ ...sources[name], ...login }));
    return digest([stages, places, timingMargin]);
  };
  return {
    'deviation.reads': reads(business, raw, aggregate),
    'deviation.limits': digest([thresholds.deviation, thresholds.differingKeys]),
    'duplicates.reads': reads(business, kafka, raw),
    'duplicates.limits': digest(thresholds.duplicates),
    'ingestion.reads': reads(kafka, ...partLog),
    'ingestion.limits': digest(thresholds.ingestion),
  };
}

export function definitionsOf(pipeline: Pipeline): Record<string, string> {
  const totalled = (stage?: TableStage): object | undefined =>
    stage && { ...stage, breakdownBy: undefined, columns: undefined };
  const { business, kafka, partLog, raw, aggregate, thresholds, sink } = pipeline;
  const parts = {
    business: totalled(business),
    kafka: kafka && { ...kafka, budget: undefined },
    partLog,
    raw: totalled(raw),
    aggregate: totalled(aggregate),
    thresholds,
    sink,
  };
  return Object.fromEntries(Object.entries(parts).flatMap(([name, part]) => (part ? [[name, digest(part)]] : [])));
}

export const coversSameHours = ({ window: one }: Report, { window: other }: Report): boolean =>
  one.from === other.from && one.to === other.to;

/** A day that fails by ingestion recovers only once rows that differed are right, so that they did must stay on record. */
function losesProofOfHarm(name: CheckName, earlier: Report, report: Report): boolean {
  const { deviation, duplicates } = report.checks;
  return (
    [earlier, report].every((one) => failedChecks(one).join() === 'ingestion') &&
    name !== 'ingestion' &&
    showsDifference(earlier.checks[name]) &&
    ![deviation, duplicates].some(showsDifference) &&
    !hasExpired(name, earlier, report)
  );
}

/** Why the day's earlier report says more than this one, if it does. */
function whyItStands(earlier: Report, report: Report, figures: MovedFigure[]): string | undefined {
  const lost = [
    // Only the books: a shard that the warehouse has lost shows against them.
    shardsBehindMove(earlier, report, 'business', report.stages.business, figures),
    shardsBehindRecovery(earlier, report),
  ].find((shards) => shards.length > 0);
  if (lost) return `The report of ${earlier.generatedAt} stands. ${lostShardsNote(lost)}`;
  const hasMoved = figures.length > 0;
  // New totals are worth a new report, which carries the fail over.
  const lapsed = lapsedChecks(earlier, report);
  const held =
    lapsed.find((name) => failedChecks(earlier).includes(name) && !(hasMoved && hasExpired(name, earlier, report))) ??
    lapsed.find((name) => !hasMoved && losesProofOfHarm(name, earlier, report));
  if (held) {
    const why = undecidedChecks(report).includes(held)
      ? (report.checks[held]?.summary ?? report.notes.join(' '))
      : 'The rows that it failed on are all gone, and may have expired.';
    return `The ${held} check could not be decided again, so the earlier finding stands. ${why}`;
  }
  if (!blockersOf(report) || needsPage(earlier.verdict) || decidesNothing(earlier)) return undefined;
  return couldNotCheck(earlier, report);
}

export function couldNotCheck(earlier: Report, report: Report): string {
  const why = report.errors.length > 0 ? report.errors.map(describeStageError) : report.notes;
  return `This run could not check the day, so the report of ${earlier.generatedAt} stands. ${why.join(' ')}`;
}

/** The report as it is to be stored, and why it must not replace the earlier one, if so. */
export function succeed(earlier: Report, report: Report, afresh?: Afresh): { report: Report; stands?: string } {
  const isSameDay = coversSameHours(earlier, report);
  const isFresh = ({ stage }: MovedFigure): boolean => !earlier.stages[stage]?.stale && !report.stages[stage]?.stale;
  const differing =
    afresh && isSameDay ? movedFigures(afresh.pipeline, earlier.stages, afresh.totals).filter(isFresh) : [];
  const figures = differing.filter(({ stage }) => isDefinedAlike(earlier, report, stage) !== false);
  const stands = whyItStands(earlier, report, differing);
  if (stands !== undefined || !isSameDay) return { report, stands };

  const move = { after: earlier.generatedAt, before: report.generatedAt, figures };
  const moved = [...(earlier.moved ?? []), ...(figures.length > 0 ? [move] : [])];
  const next = {
    ...withCarriedOver(earlier, withFailedKeys(earlier, report), afresh?.recalled),
    ...(moved.length > 0 && { moved }),
  };
  const redefined = figures.length < differing.length ? [redefinedNote(earlier)] : [];
  const notes = [...next.notes, ...redefined, ...changeNotes(next)];
  return { report: { ...next, coverage: coverageWithCarried(next), notes } };
}
