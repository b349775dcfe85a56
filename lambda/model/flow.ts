// One day's rows and money from stage to stage, as `measure` finds them. A count is absent where a stage is.
import type { Count, Share } from './count.ts';
import type { Searched, SliceEvidence, Trace } from './evidence.ts';
import type { Reason } from './reasons.ts';
import type { Erasures, Frequency, LateRows, MeasureTotal, SlicedDimension, Total } from './report.ts';

/** The aggregate less the books, in one currency or in rows. */
export interface Deviation extends Share<string> {
  total: Total;
  /** The raw rows' own total, where it can be set beside the other two. */
  raw: string | undefined;
}

/** The rows that the engine has erased, as the report shows them. */
export interface Erased extends Omit<Erasures, 'notes' | 'statements'> {
  notes: Reason[];
}

/** How the repeats' two writes lie apart, against the sink's rounds and the table's memory of blocks. */
export interface Redelivery {
  /** The keys of every gap, by the failed rounds that explain it. */
  allRounds: Frequency[];
  /** The gaps of redelivered batches, shortest first, and their rounds. */
  gaps: Frequency[];
  rounds: Frequency[];
  /** `coversGap` is undefined when that cannot be told. */
  memory?: { seconds: number | null; lacksBlocks: boolean; lacksSeconds: boolean; coversGap: boolean | undefined };
}

export interface Lookup extends Searched {
  /** Why a key that was not found may be in Kafka after all. */
  doubt?: 'key-parts' | 'over-budget' | 'failed' | 'retention' | 'budget-spent' | 'keyless' | 'unread';
}

/**
 * What became of the change that would make a key agree. It is not in Kafka; the sink has yet to read it; the sink read
 * and did not insert it; or it was inserted, and lost to an older row.
 */
export type Fate = 'unsent' | 'waiting' | 'dropped' | 'outranked' | 'unknown';

export interface Traced extends Trace {
  fate: Fate;
}

/** A feed that has sent nothing since the books' newest rows were written, and so may still owe any of them. */
export interface Silence {
  /** The missing rows that it accounts for: none where a feed that loses rows would as well have lost these. */
  rows: number;
  /** Whether it is more than chance. */
  hasStopped: boolean;
  /** Whether the clocks show it too, and not only the order of the rows. */
  isSeen: boolean;
}

export type Sliced = SliceEvidence & SlicedDimension;

export interface Flow {
  deviations: Deviation[];
  measures: MeasureTotal[];
  slices: Sliced[];
  /** Rows of the books that the warehouse lacks. */
  missing?: Count;
  /** Rows of a key after its first, still in the raw table or erased from it. */
  repeats?: Count;
  /** The repeats, and any other rows beyond the books'. A second entry takes in the rows that `where` leaves out. */
  surplus: Share[];
  erased?: Erased;
  sent?: Count;
  topicRepeats?: Share;
  inserted?: Count;
  late?: LateRows;
  /** Kafka's rows, less the business's. Absent where they are changes, of which a row has any number. */
  gainedByProducer?: Count;
  /** The inserted rows, late ones counted where they belong, less Kafka's. */
  gainedBySink?: Count;
  /** Rows that the sink's group is known never to have read, however rough Kafka's count. */
  unread?: Share;
  lookup?: Lookup;
  /** One for each of the evidence's traces, in their order. */
  traced?: Traced[];
  silence?: Silence;
  redelivery?: Redelivery;
}
