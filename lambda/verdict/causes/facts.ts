import type { Pipeline } from '../../model/pipeline.ts';
import type { Bridge, Comparison, Investigation, Report, StageError, Stages } from '../../model/report.ts';

/** Everything that a cause may be drawn from. */
export interface Facts extends Investigation {
  pipeline: Pipeline;
  stages: Stages;
  errors: StageError[];
  checks: Report['checks'];
  bridge: Bridge[];
  comparison?: Comparison;
}
