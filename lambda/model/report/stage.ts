export type Accuracy = 'exact' | 'estimate' | 'atLeast' | 'atMost';

export interface Amount {
  currency: string | null;
  amount: string;
}

/** What a report adds to each stage's totals. */
export interface Qualified {
  accuracy: Accuracy;
  /** What limits or qualifies the figures. */
  notes: string[];
}
