import { counted } from './figures.ts';
import type { CheckName, Comparison } from './report.ts';

export interface TableStage {
  source: string;
  table?: string;
  query?: string;
  time: string;
  timeUnit?: 's' | 'ms' | 'us';
  amount?: string;
  amountScale?: number;
  key?: string[];
  where?: string;
  currency?: string;
  version?: string;
  deleted?: string;
  breakdownBy?: string[];
  insertedAt?: string;
  rowsPerBusinessRow?: 'one' | 'many';
}

export interface KafkaStage {
  source: string;
  topics: string[];
  group?: string;
  rowsPerMessage: number | 'lines';
  countFrom: 'auto' | 'offsets' | 'scan';
  /** For each part of a row's key: `key` (the message's own), or a JSON path such as `value.order.id` or `key.id`. */
  key?: string[];
  /** How much one night may read of the topics, unless `countFrom` is scan. */
  budget: { timeMs: number; bytes: number };
}

interface PartLogStage {
  source: string;
  tables: string[];
}

export interface Threshold {
  ratio: string;
  rows?: number;
  amount?: string;
}

interface Thresholds {
  duplicates: Threshold;
  deviation: Threshold & { base?: 'net' | 'gross' };
  ingestion: { short: string; over: string; minRows: number };
}

/** A pipeline as the file has it, before `raw` and `aggregate` inherit from each other. */
export interface WrittenPipeline {
  business?: Partial<TableStage>;
  kafka?: KafkaStage;
  partLog?: PartLogStage[];
  raw?: Partial<TableStage>;
  aggregate?: Partial<TableStage>;
  allowEmpty: boolean;
  /** Milliseconds. */
  timingMargin: number;
  /** Milliseconds: how long the sink waits for an insert, and how often it commits offsets. */
  sink: { timeout: number; commitInterval: number };
  thresholds: Thresholds;
}

export const TABLE_ROLES = ['business', 'raw', 'aggregate'] as const;
export type TableRole = (typeof TABLE_ROLES)[number];

export interface Pipeline extends Omit<WrittenPipeline, TableRole>, Partial<Record<TableRole, TableStage>> {
  name: string;
  /** The file has no `raw`, so nobody has said that the aggregate's table takes one row for each key. */
  rawIsInherited?: boolean;
}

export function sharesBusinessGrain({ business, raw }: WrittenPipeline): boolean {
  return business !== undefined && raw?.rowsPerBusinessRow !== 'many';
}

export function judgesRawRows(pipeline: WrittenPipeline): boolean {
  return pipeline.raw !== undefined && (pipeline.raw.key !== undefined || sharesBusinessGrain(pipeline));
}

/** Whether the raw rows and the aggregate are one table, read in two ways. */
export function sharesRows({ raw, aggregate }: WrittenPipeline): boolean {
  return raw?.source === aggregate?.source && raw?.table === aggregate?.table && raw?.query === aggregate?.query;
}

/** What each check that cannot run lacks. */
export function unmetNeeds(pipeline: WrittenPipeline): Partial<Record<CheckName, string>> {
  const { business, kafka, partLog, aggregate } = pipeline;
  return {
    ...(!(business && aggregate) && { deviation: 'needs the business and aggregate stages' }),
    ...(!(judgesRawRows(pipeline) || kafka?.key) && {
      duplicates: 'needs raw rows with a key or with a business stage of the same grain, or kafka with a key',
    }),
    ...(!(kafka && partLog) && { ingestion: 'needs the kafka and partLog stages' }),
  };
}

export function sourceNamesOf(pipeline: WrittenPipeline): string[] {
  const stages = [...TABLE_ROLES.map((role) => pipeline[role]), pipeline.kafka, ...(pipeline.partLog ?? [])];
  return stages.flatMap((stage) => stage?.source ?? []);
}

interface Comparability {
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
