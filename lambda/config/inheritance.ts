import type { TableStage, WrittenPipeline } from '../model/pipeline.ts';

type WrittenStage = Partial<TableStage> | undefined;

export function namesItsRows(stage: WrittenStage): boolean {
  return stage?.table !== undefined || stage?.query !== undefined;
}

/** A stage with rows of its own inherits only its source and time: a roll-up has neither the raw rows' key nor their filter. */
function inherit(stage: WrittenStage, other: WrittenStage): WrittenStage {
  if (!other || !namesItsRows(other)) return stage;
  if (!namesItsRows(stage) || (stage?.table === other.table && stage?.query === other.query))
    return { ...other, ...stage };
  return { source: other.source, ...(!stage?.time && { time: other.time, timeUnit: other.timeUnit }), ...stage };
}

export function withInheritance(pipeline: WrittenPipeline): WrittenPipeline {
  const { raw, aggregate } = pipeline;
  return { ...pipeline, raw: inherit(raw, aggregate), aggregate: inherit(aggregate, raw) };
}
