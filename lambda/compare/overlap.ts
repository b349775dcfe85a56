import type { Comparison } from '../model/report.ts';
import type { HeldKey } from './holdings.ts';

const SAMPLED_KEYS = 1000;
/** Ends the search for controls where nearly all the common keys lie in the margins. */
const MOST_EXAMINED = 20 * SAMPLED_KEYS;
const QUARTER_MICROS = 900e6;

const isWhole = (key: HeldKey['key']): key is string[] => !key.includes(null);
const isKeyless = (key: HeldKey['key']): boolean => key.every((part) => part === null);

/** What the two sides have in common. Keys come in the order of their hashes, so the first ones are a fair sample. */
export class Overlap {
  /** Keys that both sides hold in the window. */
  readonly controls: string[][] = [];
  private readonly keysByShift = new Map<number, number>();
  private examined = 0;
  private readonly earliest: { business?: [number, HeldKey['key']]; warehouse?: [number, HeldKey['key']] } = {};

  wantsMore(): boolean {
    return this.controls.length < SAMPLED_KEYS && this.examined < MOST_EXAMINED;
  }

  /** Takes a key with one row of each side. */
  addCommon({ key, holdings }: HeldKey): void {
    const [business, warehouse] = holdings;
    if (!business || !warehouse || isKeyless(key)) return;
    if (business.inWindow && warehouse.inWindow && isWhole(key)) this.controls.push(key);
    if (this.examined++ >= SAMPLED_KEYS) return;
    const minutes = Math.round((warehouse.instant - business.instant) / QUARTER_MICROS) * 15;
    this.keysByShift.set(minutes, (this.keysByShift.get(minutes) ?? 0) + 1);
  }

  /** Keeps each side's earliest key as its example, since the two are likely to be one order. */
  addDiffering({ key, holdings }: HeldKey): void {
    if (this.examined > 0) return;
    for (const { inBooks, inWindow, instant } of holdings) {
      const side = inBooks ? 'business' : 'warehouse';
      const rank = isKeyless(key) ? Number.MAX_VALUE : instant;
      if (inWindow && rank < (this.earliest[side]?.[0] ?? Number.POSITIVE_INFINITY)) this.earliest[side] = [rank, key];
    }
  }

  noCommonKey(): Comparison['noCommonKey'] {
    const { business, warehouse } = this.earliest;
    if (this.examined > 0 || !business || !warehouse) return undefined;
    return { business: business[1], warehouse: warehouse[1] };
  }

  timeShift(): Comparison['timeShift'] {
    const [commonest] = [...this.keysByShift].sort(([a, ofA], [b, ofB]) => ofB - ofA || Math.abs(a) - Math.abs(b));
    const [minutes = 0, keys = 0] = commonest ?? [];
    return minutes === 0 ? undefined : { minutes, keys, sampled: Math.min(this.examined, SAMPLED_KEYS) };
  }
}
