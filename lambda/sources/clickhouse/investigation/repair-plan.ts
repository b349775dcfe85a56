import type { StoredTable } from '../system/storage.ts';
import type { Copies } from './copies.ts';

export interface RepairPlan {
  table: StoredTable;
  copies: Copies;
  /** Every column that is stored, MATERIALIZED ones too: computing them afresh could change them. */
  columns: string[];
  partitions: string[];
  repeats: number;
  /** Tells this window's scratch tables from another's. */
  stamp: string;
}
