// What a replica that had not caught up leaves open.
import { between, type Count, exactly, type Share, sum, term, upTo } from '../../model/count.ts';
import type { Evidence, TableEvidence } from '../../model/evidence.ts';
import { isZero } from '../../model/figures.ts';
import type { Flow } from '../../model/flow.ts';
import { sharesBusinessGrain, TABLE_ROLES, type TableRole } from '../../model/pipeline.ts';
import { totalsOf } from '../../model/report.ts';
import { keysOnlyInColumns, keysThatAre, knowsKeys, rowsShort } from './books.ts';
import { measureSums } from './coverage.ts';

const APPENDS = /^(Replicated|Shared)?MergeTree$/;
const ROLLS_UP = /^(Replicated|Shared)?(Summing|Aggregating)MergeTree$/;

/** A roll-up only adds what the raw rows gain. Without them, or with several for an order, it may be fed corrections. */
function takesNoChanges({ pipeline, stages }: Evidence): boolean {
  const isFedWholeRows = pipeline.raw !== undefined && !stages.raw?.finerGrain;
  return (['raw', 'aggregate'] as const).every((role) => {
    const [stage, engine = ''] = [pipeline[role], stages[role]?.engine];
    const isRollUp = role === 'aggregate' && isFedWholeRows && ROLLS_UP.test(engine);
    return !stage || (!stage.version && !stage.deleted && (APPENDS.test(engine) || isRollUp));
  });
}

/**
 * Books that are past the window's end lack only later changes. Sides that agree did so after the day had ended, and
 * a warehouse that takes no update or delete has lost or repeated its rows whatever came later.
 */
function laterChangesMayExplain(evidence: Evidence): boolean {
  const { business, raw } = evidence.stages;
  const isAppendOnly = takesNoChanges(evidence);
  const measuresDiffer = measureSums(evidence).some(({ difference }) => !isZero(difference));
  if (knowsKeys(evidence)) {
    if (keysThatAre(evidence, 'extra', 'changed') > 0) return true;
    if (isAppendOnly && keysThatAre(evidence, 'missing', 'duplicated') > 0) return false;
    return keysThatAre(evidence, 'missing') + keysOnlyInColumns(evidence) > 0 || measuresDiffer;
  }
  const hasMoreRows = !!raw && !raw.finerGrain && raw.rows - (raw.repeatedRows ?? 0) > (business?.rows ?? 0);
  const totalsDiffer = measuresDiffer || (totalsOf(evidence) ?? []).some(({ net }) => !isZero(net));
  return hasMoreRows || ((totalsDiffer || !!rowsShort(evidence)) && !(isAppendOnly && rowsShort(evidence)));
}

/** The rows that the stage would gain or lose if its replica caught up. */
function unseenIn(evidence: Evidence, stage: TableRole): Count | undefined {
  const stale = evidence.stages[stage]?.stale;
  if (!stale || (stale.isPastEnd && !laterChangesMayExplain(evidence))) return undefined;
  const lacksOnlyParts = stale.replicas.every(({ otherChanges }) => otherChanges === 0);
  const isUnasked = stale.replicas.some(({ state, mayAnswer }) => state === 'unknown' && !mayAnswer);
  return term(
    { code: 'stale-replica', stage },
    { possible: between(lacksOnlyParts ? 0 : -Infinity, Infinity) },
    isUnasked ? 'replica-status' : 'fresh-replica',
  );
}

/** Undefined when none of the stages is in doubt. */
export function unseenChanges(evidence: Evidence, ...stages: TableRole[]): Count | undefined {
  const unseen = sum(...stages.map((stage) => unseenIn(evidence, stage)));
  return unseen.terms.length > 0 ? unseen : undefined;
}

/** The surplus that is left when stale figures vouch for nothing: repeats stay repeats, whatever parts are yet to come. */
export function surplusDespiteStaleness(evidence: Evidence, raw: TableEvidence, { surplus, repeats }: Flow): Share {
  const inRaw = unseenIn(evidence, 'raw');
  const books = sharesBusinessGrain(evidence.pipeline) ? evidence.stages.business : undefined;
  const inBooks = books && unseenIn(evidence, 'business');
  // Where a further row can delete one, a row beyond the books' may only be waiting for it.
  const { version, deleted } = evidence.pipeline.raw ?? {};
  const certain = version || deleted || raw.takesRowsBack ? repeats : surplus[0]?.count;
  if (books && !inBooks) return { count: sum(certain, inRaw), base: exactly(books.rows) };
  const keys = exactly(Math.max(raw.rows - (raw.repeatedRows ?? 0), books?.rows ?? 0));
  const moreRows = inBooks && { ...inBooks, ...upTo(Infinity), likely: between(0, Infinity) };
  return { count: sum(repeats, inRaw, moreRows), base: sum(keys, inRaw && { ...exactly(0), ...upTo(Infinity) }) };
}

/** The evidence by which a cause may be named: once one side of a comparison is in doubt, all of it is. */
export function withoutStaleFigures(evidence: Evidence): Evidence {
  if (!unseenChanges(evidence, ...TABLE_ROLES)) return evidence;
  const { comparison, slices, search, traces, feed, heldInserts, stages, ...others } = evidence;
  const { business, aggregate, raw, ...logs } = stages;
  const mayLoseRows = (unseenIn(evidence, 'raw')?.possible.low ?? 0) < 0;
  return { ...others, bridge: [], stages: { ...logs, ...(!mayLoseRows && { raw }) } };
}
