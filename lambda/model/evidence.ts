import type { Pipeline } from './pipeline.ts';
import type { Bridge, Comparison, Investigation, Report, StageError, Stages } from './report.ts';

/** All that a verdict rests on. It survives JSON, so that a run can be recorded and judged again without a server. */
export interface Evidence {
  pipeline: Pipeline;
  stages: Stages;
  errors: StageError[];
  bridge: Bridge[];
  comparison?: Comparison;
  investigation: Investigation;
  /** The day's own earlier report, and the week's before it. They are read only when ingestion fails. */
  earlier?: { own?: Report; week: Report[] };
}
