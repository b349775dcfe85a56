/** One thing that `tieout doctor` tried. */
export interface Trial {
  status: 'ok' | 'warn' | 'fail';
  /** What was tried, and what came of it. */
  message: string;
  /** A statement to run, or a setting to change. */
  fix?: string;
}

export interface DoctorFinding extends Trial {
  /** The part of the configuration that was tried, such as `sources.shop` or `pipelines.gmv.business`. */
  subject: string;
}
