// Makes up the shop's rows.
import Big from 'big.js';
import type { Dice } from './dice.ts';
import { type Entry, taxOn } from './truth.ts';

const CURRENCIES = ['EUR', 'EUR', 'EUR', 'USD', 'CHF'];
const SHOPS = ['north', 'south', 'web'];

const asDecimal = (cents: bigint): string => Big(String(cents)).div(100).toFixed(2);

export const amountOf = ({ cents }: Entry): string => asDecimal(cents);
export const taxOf = ({ cents }: Entry): string => asDecimal(taxOn(cents));
export const utcOf = ({ at }: Entry): string => new Date(at).toISOString().replace('T', ' ').replace('Z', '');

export class Till {
  private readonly dice: Dice;
  private lastId = 0;
  private lastAt = Date.now();

  constructor(dice: Dice) {
    this.dice = dice;
  }

  /** Sales that are spread over the time since the last one; or one at each of the instants. */
  ring(sales: number | number[], shop?: string): Entry[] {
    const [from, to] = [this.lastAt, Date.now()];
    const instants = Array.isArray(sales)
      ? sales
      : Array.from({ length: sales }, (_, index) => from + Math.ceil(((to - from) * (index + 1)) / sales));
    this.lastAt = to;
    return instants.map((at) => ({
      id: ++this.lastId,
      at,
      cents: BigInt(this.dice.whole(500, 20_000)),
      currency: this.dice.pick(CURRENCIES),
      shop: shop ?? this.dice.pick(SHOPS),
      status: 'paid',
    }));
  }
}
