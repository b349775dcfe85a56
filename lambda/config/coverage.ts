// What is configured to be compared must have something to be compared with, or a pass would claim too much.

import { isOnBothSides, pairDimensions } from '../model/dimensions.ts';
import { counted } from '../model/figures.ts';
import { comparability, type Pipeline, runnableChecks, type WrittenPipeline } from '../model/pipeline.ts';
import type { Problem } from './problems.ts';

const KEYS_COMPARED = 'business with a key, and raw or aggregate with the same key and one row for each';

/** The stage that the file names, where the other inherits from it. */
const asWritten = (written: WrittenPipeline, role: 'raw' | 'aggregate'): 'raw' | 'aggregate' =>
  written[role] ? role : role === 'raw' ? 'aggregate' : 'raw';

/** With columns under both, only one's are compared, and the other's must not look as if they were too. */
function* unusedColumns(written: WrittenPipeline, pipeline: Pipeline): Iterable<Problem> {
  const { against } = comparability({ ...pipeline, skip: [] });
  const role = against === 'raw' ? 'aggregate' : 'raw';
  const [own, compared] = [written[role]?.columns, against && pipeline[against]?.columns];
  if (!own || own === compared || (role === 'raw' && own.length === compared?.length)) return;
  const fault = `would not be compared, since the keys and columns of ${against} are`;
  yield { path: [role, 'columns'], fault, accepted: 'as many as business has, on a stage with its key; or none here' };
}

function* columnProblems(written: WrittenPipeline, pipeline: Pipeline): Iterable<Problem> {
  const { business } = pipeline;
  const having = (['business', 'aggregate', 'raw'] as const).filter((role) => written[role]?.columns);
  if (having.length === 0) return;
  const { against } = comparability({
    ...pipeline,
    skip: [],
    business: business && { ...business, columns: undefined },
  });
  const [own, other = against && asWritten(written, against)] = having;
  if (!against || !other) {
    yield { path: [own ?? '', 'columns'], fault: 'needs keys that are compared', accepted: KEYS_COMPARED };
  } else if (!business?.columns) {
    const accepted = `one entry for each of ${pipeline[own ?? against]?.columns?.join(', ')}, in that order`;
    yield { path: ['business', 'columns'], fault: `is missing, while ${own} has it`, accepted };
  } else if (!comparability({ ...pipeline, skip: [] }).against) {
    const count = pipeline[other]?.columns?.length;
    const isPaired = count === business.columns.length;
    const has = count ? `has ${counted(count, 'column')}` : 'is missing';
    yield {
      path: [other, 'columns'],
      fault: isPaired ? 'needs keys that are compared' : `${has}, while business has ${business.columns.length}`,
      accepted: isPaired ? KEYS_COMPARED : `one entry for each of ${business.columns.join(', ')}, in that order`,
    };
  } else {
    yield* unusedColumns(written, pipeline);
  }
}

function* measureProblems(written: WrittenPipeline, { business, raw, aggregate }: Pipeline): Iterable<Problem> {
  const dashboard = asWritten(written, 'aggregate');
  const sides = [
    ['business', business, dashboard, aggregate?.measures],
    ['business', business, 'raw', raw?.measures === aggregate?.measures ? {} : raw?.measures],
    [dashboard, aggregate, 'business', business?.measures],
  ] as const;
  for (const [role, stage, otherRole, others = {}] of sides) {
    for (const name of Object.keys(others).filter((name) => !Object.hasOwn(stage?.measures ?? {}, name))) {
      const accepted = 'the same names under business and aggregate, since measures are paired by name';
      yield { path: [role, 'measures', name], fault: `is missing, while ${otherRole} has it`, accepted };
    }
  }
}

function* limitProblems(pipeline: Pipeline): Iterable<Problem> {
  const { business, aggregate, thresholds } = pipeline;
  if (thresholds.differingKeys && !comparability({ ...pipeline, skip: [] }).against && !business?.columns)
    yield { path: ['thresholds', 'differingKeys'], fault: 'has no keys to test', accepted: KEYS_COMPARED };
  const isSliced = pairDimensions(business?.breakdownBy ?? [], aggregate?.breakdownBy ?? []).some(isOnBothSides);
  if (thresholds.deviation.perSlice !== undefined && !isSliced) {
    const accepted = 'the same breakdownBy under business and aggregate';
    yield { path: ['thresholds', 'deviation', 'perSlice'], fault: 'has no slices to test', accepted };
  }
}

export function* coverageProblems(written: WrittenPipeline, inherited: WrittenPipeline): Iterable<Problem> {
  // These rules read only what a stage has, so one that is incomplete does no harm.
  const pipeline = inherited as Pipeline;
  yield* columnProblems(written, pipeline);
  yield* measureProblems(written, pipeline);
  yield* limitProblems(pipeline);
  const possible = runnableChecks({ ...pipeline, skip: [] });
  if (possible.length > 0 && runnableChecks(pipeline).length === 0)
    yield { path: ['skip'], fault: 'leaves no check to run', accepted: `all but one of ${possible.join(', ')}` };
}
