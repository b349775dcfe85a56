import { gather } from '../gather/gather.ts';
import type { GatherContext } from '../gather/reading.ts';
import type { Pipeline } from '../model/pipeline.ts';
import type { Reconciled, Report } from '../model/report.ts';
import { isoInstant, type Window } from '../model/window.ts';
import { writeReport } from '../render/report.ts';
import { decide } from '../verdict/decide.ts';

export async function reconcile(
  pipeline: Pipeline,
  window: Window,
  stamp: Pick<Report, 'runId' | 'producedBy'>,
  context: GatherContext,
): Promise<Reconciled> {
  const isLive = window.to > Date.now();
  const { evidence, differences } = await gather({ ...context, pipeline, window, errors: [], uninvestigated: [] });
  context.onEvidence?.(evidence);
  const run = { window, isLive, stamp: { ...stamp, generatedAt: isoInstant(Date.now()) } };
  // A cause whose id is not accepted here lacks its words in render/report/causes.ts.
  return { report: writeReport(evidence, decide(evidence), run), differences };
}
