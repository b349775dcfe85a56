import type { TableStage } from '../../model/pipeline.ts';
import type { Outline, OutlinedColumn } from '../../sources/catalogue/outline.ts';
import type { Dialect } from '../../sources/sql/session.ts';
import type { Family } from './shards.ts';

export interface InspectedTable extends Outline {
  source: string;
  /** Of shards, the first. */
  name: string;
  /** Where it has shards in its source. */
  family?: Family | undefined;
  dialect: Dialect;
}

export interface Proposal {
  settings: TableStage;
  /** Comments for the file, on settings that were proposed or could not be. */
  remarks: Partial<Record<keyof TableStage, string>>;
  /** The time's column, when it is a number or a text. */
  writtenTime?: OutlinedColumn;
}
