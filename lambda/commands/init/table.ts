import type { Outline } from '../../sources/catalogue/outline.ts';
import type { Dialect } from '../../sources/sql/session.ts';

export interface InspectedTable extends Outline {
  source: string;
  name: string;
  dialect: Dialect;
}
