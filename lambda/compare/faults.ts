import type { KeyFault } from '../model/evidence.ts';
import type { Comparison } from '../model/report.ts';
import type { HeldKey, Holding } from './holdings.ts';

/** Counts the rows that make a comparison less than certain, and keeps one example of each sort. */
export class KeyFaults {
  private readonly found = new Map<string, KeyFault>();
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
        this.count('null-key', stage, holding.copies, () => ({ key, time: this.timeOf(holding) }));
      if (holding.nullAmounts > 0) this.count('null-amount', stage, holding.nullAmounts, () => ({ key }));
    }
    if (key.every((part) => part === null)) return;
    const isSplit = this.examineShards(key, holdings, true);
    this.examineShards(key, holdings, false);
    if (inBooks <= 1 || isSplit) return;
    this.count('business-key-not-unique', 'business', inBooks, () => ({ key, rows: inBooks }));
  }

  list(): KeyFault[] {
    return [...this.found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, fault]) => fault);
  }

  /** Whether one side holds the key in several shards, within the window. */
  private examineShards(key: HeldKey['key'], holdings: Holding[], inBooks: boolean): boolean {
    let [rows, shards]: [number, string[] | undefined] = [0, undefined];
    for (const it of holdings) {
      if (!it.inWindow || it.inBooks !== inBooks || it.shards.length === 0) continue;
      rows += it.copies;
      shards = shards ? [...new Set([...shards, ...it.shards])] : it.shards;
    }
    if (!shards || shards.length < 2) return false;
    this.count('key-in-two-shards', inBooks ? 'business' : this.against, rows, () => ({
      key,
      shards: shards.toSorted().slice(0, 2),
    }));
    return true;
  }

  private count(id: KeyFault['id'], stage: KeyFault['stage'], rows: number, example: () => KeyFault['example']): void {
    const entry = this.found.get(`${id} ${stage}`) ?? { id, stage, rows: 0, example: example() };
    entry.rows += rows;
    this.found.set(`${id} ${stage}`, entry);
  }
}
