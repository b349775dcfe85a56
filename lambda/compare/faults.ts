import { counted, spellKey } from '../model/figures.ts';
import type { Comparison, KeyFinding } from '../model/report.ts';
import type { HeldKey, Holding } from './holdings.ts';

const PLACES = { business: 'the books', raw: 'the raw rows', aggregate: 'the dashboard' } as const;

export function changedWhileRead(stage: KeyFinding['stage'], rows: number): KeyFinding {
  // With equal counts, only the two sides' difference is known to have moved.
  const changed =
    rows > 0
      ? `Rows changed in ${PLACES[stage]}`
      : `Amounts changed in ${PLACES[stage]}, or in books that have no snapshot,`;
  const summary = `${changed} between the totals and the comparison of keys, so the keys describe a later moment, and the gap between the two is unexplained. Run it again once the writes have stopped.`;
  return { id: 'changed-while-read', stage, rows, summary };
}

/** Counts the rows that make a comparison less than certain, and keeps one example of each sort. */
export class KeyFindings {
  private readonly found = new Map<string, Omit<KeyFinding, 'summary'> & { example: string }>();
  private readonly against: Comparison['against'];
  private readonly timeOf: (holding: Holding) => string;

  constructor(against: Comparison['against'], timeOf: (holding: Holding) => string) {
    this.against = against;
    this.timeOf = timeOf;
  }

  examine({ key, holdings }: HeldKey): void {
    let inBooks = 0;
    for (const holding of holdings) {
      if (!holding.inWindow) continue;
      const stage = holding.inBooks ? 'business' : this.against;
      if (holding.inBooks) inBooks += holding.copies;
      if (key.includes(null))
        this.count('null-key', stage, holding.copies, () => `${spellKey(key)} at ${this.timeOf(holding)}`);
      if (holding.nullAmounts > 0) this.count('null-amount', stage, holding.nullAmounts, () => spellKey(key));
    }
    if (inBooks <= 1 || key.every((part) => part === null)) return;
    const example = (): string => `${spellKey(key)} is on ${counted(inBooks, 'row')}`;
    this.count('business-key-not-unique', 'business', inBooks, example);
  }

  list(): KeyFinding[] {
    const sorted = [...this.found].sort(([a], [b]) => (a < b ? -1 : 1));
    return sorted.map(([, { id, stage, rows, example }]) => {
      const fault =
        id === 'business-key-not-unique'
          ? `the key is not unique: ${counted(rows, 'row')} share theirs with another, and are compared by their sum`
          : `the ${id === 'null-key' ? 'key, or a part of it,' : 'amount'} is missing (NULL) from ${counted(rows, 'row')}`;
      return { id, stage, rows, summary: `In ${PLACES[stage]}, ${fault}; for example, key ${example}.` };
    });
  }

  private count(id: KeyFinding['id'], stage: KeyFinding['stage'], rows: number, example: () => string): void {
    const entry = this.found.get(`${id} ${stage}`) ?? { id, stage, rows: 0, example: example() };
    entry.rows += rows;
    this.found.set(`${id} ${stage}`, entry);
  }
}
