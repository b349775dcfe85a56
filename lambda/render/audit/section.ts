import { grouped } from '../../model/figures.ts';

export type Fact = [label: string, text: string];

export interface AuditSection {
  title: string;
  facts: Fact[];
  notes: string[];
  /** The first row is the heading. */
  table?: string[][];
  statements: string[];
}

export type StageAudit = Omit<AuditSection, 'title'>;

export function fact(label: string, text: string | undefined): Fact[] {
  return text ? [[label, text]] : [];
}

export function count(label: string, rows: number | undefined): Fact[] {
  return rows === undefined ? [] : [[label, grouped(rows)]];
}
