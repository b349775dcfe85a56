// How much of a failing day's fault a cause accounts for, in rows.

import type { CauseId } from '../../model/report.ts';
import type { Facts } from './facts.ts';
import { flowOf, keysThatAre } from './flow.ts';

/** Only checks that fail count, so that harmless noise elsewhere cannot dwarf the real cause. */
function rowsAtFault(facts: Facts): number {
  const { checks, stages } = facts;
  const { missing = 0, repeats, gainedBySink = 0 } = flowOf(facts);
  const differing = (['duplicated', 'extra', 'changed'] as const).map((kind) => keysThatAre(kind, facts));
  return Math.max(
    checks.deviation?.verdict === 'fail' ? Math.max(missing, ...differing) : 0,
    checks.duplicates?.verdict === 'fail' ? repeats || (stages.kafka?.repeatedRows ?? 0) : 0,
    checks.ingestion?.verdict === 'fail' ? Math.abs(gainedBySink) : 0,
  );
}

/** Undefined for a cause that is not a matter of so many rows. */
function rowsOf(id: CauseId, facts: Facts): number | undefined {
  const { kafka } = facts.stages;
  const { missing = 0, repeats, gainedByProducer = 0, gainedBySink = 0 } = flowOf(facts);
  const lookup = kafka?.lookup?.inconclusive ? undefined : kafka?.lookup;
  // The lookup may have sought only some of the missing keys.
  const scale = lookup?.sought ? Math.max(1, missing / lookup.sought) : 1;
  const waiting = kafka?.lag?.windowRows ?? 0;
  const gained = Math.max(repeats, gainedBySink, keysThatAre('duplicated', facts)) || undefined;
  const rows: Partial<Record<CauseId, number | undefined>> = {
    'producer-loss': lookup ? (lookup.sought - lookup.found) * scale : -gainedByProducer,
    'upstream-replay': kafka?.repeatedRows ?? repeats,
    'sink-lag': waiting,
    'sink-loss': Math.max(-gainedBySink, (kafka?.lookup?.found ?? 0) * scale) - waiting,
    'sink-reads-aborted': kafka?.abortedRows,
    'sink-redelivery': gained,
    'dedup-window-too-short': gained,
    'summing-amplification': gained,
  };
  return rows[id];
}

/** Whether the cause accounts for under a tenth of what fails the day. */
export function isMinor(id: CauseId, facts: Facts): boolean {
  const [rows, atFault] = [rowsOf(id, facts), rowsAtFault(facts)];
  return rows !== undefined && atFault > 0 && rows < atFault / 10;
}
