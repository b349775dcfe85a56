// What sets a day's report apart from the one that it replaced.

export interface MovedFigure {
  stage: 'business' | 'aggregate';
  figure: 'rows' | 'amount' | 'measure';
  /** The name of a `measure`. */
  measure?: string;
  currency: string | null;
  earlier: string;
  present: string;
}

/** Totals that changed between two reports of a day. */
export interface Move {
  after: string;
  before: string;
  figures: MovedFigure[];
}

/** A finding whose evidence has expired, and that is an earlier report's. */
export interface CarriedOver {
  kind: 'check' | 'stage' | 'signal';
  name: string;
  /** When the evidence was last read. */
  from: string;
}

export interface Changes {
  /** Oldest first. */
  moved?: Move[];
  carriedOver?: CarriedOver[];
  /** A digest of each stage's settings, and of the thresholds. Figures compare only where theirs are equal. */
  definitions?: Record<string, string>;
}
