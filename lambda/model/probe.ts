/** One thing that `tieout doctor` tried. */
export interface Probe {
  status: 'ok' | 'warn' | 'fail';
  /** What was tried, and what came of it. */
  message: string;
  /** A statement to run, or a setting to change. */
  fix?: string;
}
