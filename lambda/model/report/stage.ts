export type Accuracy = 'exact' | 'estimate' | 'atLeast' | 'atMost';

export interface Amount {
  currency: string | null;
  amount: string;
}

export interface Stage {
  rows: number;
  accuracy: Accuracy;
  /** What limits or qualifies the figures. */
  notes: string[];
}
