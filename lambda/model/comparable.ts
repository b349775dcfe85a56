import { counted } from './figures.ts';
import type { Pipeline, TableStage } from './pipeline.ts';
import type { Comparison } from './report.ts';

export interface Comparability {
  against?: Comparison['against'];
  /** A sentence; present when a stage has a key and yet no keys are compared. */
  whyNot?: string;
}

function obstacle(business: TableStage, other: TableStage, role: string): string | undefined {
  if (!business.key) return 'business has no key';
  if (!other.key) return `${role} has no key`;
  if (other.rowsPerBusinessRow === 'many') return `${role} has many rows for each business row`;
  if (business.key.length !== other.key.length)
    return `the key has ${counted(business.key.length, 'part')} in business and ${other.key.length} in ${role}`;
  if (!business.amount) return undefined;
  if (!other.amount) return `${role} has no amount`;
  return !business.currency === !other.currency ? undefined : `only one of business and ${role} has a currency`;
}

/** Which of the warehouse's stages the business's keys are compared with. */
export function comparability({ business, raw, aggregate }: Pipeline): Comparability {
  if (!business || !raw || !aggregate || !(business.key || raw.key || aggregate.key)) return {};
  const inAggregate = obstacle(business, aggregate, 'aggregate');
  if (!inAggregate) return { against: 'aggregate' };
  const inRaw = obstacle(business, raw, 'raw');
  if (!inRaw) return { against: 'raw' };
  const reason = aggregate.key || !raw.key ? inAggregate : inRaw;
  return { whyNot: `Only totals were compared, so differences that cancel would not show: ${reason}.` };
}
