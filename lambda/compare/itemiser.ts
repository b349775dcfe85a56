import type { RowLayout } from '../model/cells.ts';
import { hourReader, isoMicros } from '../model/clock.ts';
import { type Dimension, pairDimensions } from '../model/dimensions.ts';
import type { Comparison, Difference, DifferenceKind, SideOfKey } from '../model/report.ts';
import type { Window } from '../model/window.ts';
import { CurrencyAccount, type Room, roomForDimension } from './account.ts';
import { toDecimal } from './amounts.ts';
import { type ColumnDifference, classify, copiesOf, type Effect, type MatchRules, unequalColumns } from './classify.ts';
import { KeyFaults } from './faults.ts';
import type { HeldKey, Holding } from './holdings.ts';
import { Listing, MOST_LISTED_KEYS } from './listing.ts';

interface ItemiserSettings {
  against: Comparison['against'];
  /** The business's, and the warehouse's. */
  layouts: [RowLayout, RowLayout];
  window: Window;
  /** Milliseconds. */
  margin: number;
  summing: boolean;
  places: number;
}

/** Classifies the keys that the join hands over, and adds them up. */
export class Itemiser {
  readonly dimensions: Dimension[];
  readonly faults: KeyFaults;
  readonly listing: Listing = new Listing();
  readonly accounts = new Map<string | null, CurrencyAccount>();
  readonly multiples = new Map<number, number>();
  differingKeys = 0;
  keysOnlyInColumns = 0;
  /** For each of `columns`, the keys that differ in it. */
  readonly columns: { name: string; keys: number }[];
  droppedZeroKeys = 0;
  timingSurplus: number | undefined;
  private readonly settings: ItemiserSettings;
  private readonly rooms: Room[];
  private readonly rules: MatchRules;
  private readonly hourOf: ((micros: number) => string) | undefined;

  constructor(settings: ItemiserSettings) {
    const { against, layouts, window, margin, summing } = settings;
    this.settings = settings;
    this.dimensions = pairDimensions(layouts[0].dimensions, layouts[1].dimensions);
    this.rooms = this.dimensions.map(roomForDimension);
    this.columns = layouts[0].columns.map(({ name }) => ({ name, keys: 0 }));
    this.faults = new KeyFaults(against, (holding) => this.timeOf(holding));
    this.hourOf = layouts.some(({ time }) => time.isDate) ? undefined : hourReader(window.timezone);
    // A date may mean any hour of its day, so the margin is measured on the row that has a time.
    const straddle = (inside: Holding, outside: Holding): boolean => {
      if (this.isDate(inside) || !this.isDate(outside)) return true;
      const at = inside.instant / 1000;
      return outside.instant / 1000 < window.from ? at < window.from + margin : at >= window.to - margin;
    };
    this.rules = { summing, straddle };
  }

  add(held: HeldKey): void {
    this.faults.examine(held);
    const columns = unequalColumns(held);
    const classified = classify(held, this.rules, columns.length > 0);
    if (!classified) {
      const inWindow = held.holdings.filter((holding) => holding.inWindow);
      if (inWindow.length > 0 && inWindow.every(({ inBooks }) => inBooks)) this.droppedZeroKeys++;
      return;
    }
    const { kind, effects, multiple } = classified;
    this.differingKeys++;
    if (classified.isOnlyInColumns) this.keysOnlyInColumns++;
    for (const { index } of columns) (this.columns[index] as { keys: number }).keys++;
    if (kind === 'timing') {
      const surplus = copiesOf(held.holdings, false, true) - copiesOf(held.holdings, true, true);
      this.timingSurplus = (this.timingSurplus ?? 0) + surplus;
    }
    if (multiple) this.multiples.set(multiple, (this.multiples.get(multiple) ?? 0) + 1);
    for (const effect of effects) this.enter(held, kind, effect, columns);
  }

  accountOf(currency: string | null): CurrencyAccount {
    const known = this.accounts.get(currency);
    if (known) return known;
    const account = new CurrencyAccount(currency, this.settings.places, this.rooms);
    this.accounts.set(currency, account);
    return account;
  }

  private enter({ key }: HeldKey, kind: DifferenceKind, effect: Effect, columns: ColumnDifference[]): void {
    const { currency, units, business, warehouse } = effect;
    const account = this.accountOf(currency);
    account.add(kind, effect);
    if (this.hourOf) account.hours.add(this.hourOf((business?.inWindow ? business : warehouse)?.instant ?? 0), units);
    const dimensions = this.dimensions.map(({ inBusiness, inWarehouse }, index) => {
      const value =
        (business && inBusiness >= 0 ? business.dimensions[inBusiness] : warehouse?.dimensions[inWarehouse]) ?? null;
      account.dimensions[index]?.add(value, units);
      return value;
    });

    const [isListed, isLarge] = [this.differingKeys <= MOST_LISTED_KEYS, account.isAmongLargest(units)];
    if (!isListed && !isLarge) return;
    const difference: Difference = {
      kind,
      key,
      currency,
      business: this.sideOf(business),
      warehouse: this.sideOf(warehouse),
      effect: toDecimal(units, this.settings.places),
      dimensions,
    };
    if (columns.length > 0)
      difference.columns = columns.map(({ index, business, warehouse }) => ({
        index,
        name: this.columns[index]?.name ?? '',
        business,
        warehouse,
      }));
    if (isListed) this.listing.add(difference);
    if (isLarge) account.rank(units, difference);
  }

  private isDate({ inBooks }: Holding): boolean {
    return this.settings.layouts[inBooks ? 0 : 1].time.isDate === true;
  }

  private timeOf(holding: Holding): string {
    return this.isDate(holding) ? isoMicros(holding.reading).slice(0, 10) : isoMicros(holding.instant);
  }

  private sideOf(holding: Holding | undefined): SideOfKey | null {
    if (!holding) return null;
    const { copies, nullAmounts, units } = holding;
    const hasAmount = this.settings.layouts[0].amount !== undefined && nullAmounts < copies;
    return { copies, amount: hasAmount ? toDecimal(units, this.settings.places) : null, time: this.timeOf(holding) };
  }
}
