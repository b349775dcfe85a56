import type { Probe } from '../../model/probe.ts';

export interface Finding extends Probe {
  /** The part of the configuration that was tried, such as `sources.shop` or `pipelines.gmv.business`. */
  subject: string;
}
