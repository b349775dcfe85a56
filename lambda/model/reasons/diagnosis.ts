import type { Failure, Rows } from './details.ts';

/** The diagnosis. */
export interface DiagnosisReasons {
  'looks-shifted': unknown;
  'hop-needs-stages': unknown;
  'hop-needs-key': unknown;
  'lookup-inconclusive': unknown;
  'on-their-way': Rows;
  'changes-untraced': Rows;
  'surplus-gone': unknown;
  'no-cause': unknown;
  'warnings-only': unknown;
  'minor-only': unknown;
  'loss-unexplained': Rows;
  uninvestigated: Failure & {
    subject: 'raw' | 'aggregate' | 'times' | 'window' | 'repair' | 'versions' | 'inserts' | 'feed' | 'later' | 'shards';
  };
}
