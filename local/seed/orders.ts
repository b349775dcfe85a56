import Big from 'big.js';
import type { Window } from '../../lambda/model/window.ts';

export interface Order {
  id: string;
  /** An ISO instant in UTC. */
  at: string;
  amount: string;
}

/** Orders spread evenly over the window. Without `amount`, they cost from 5.00 to 204.99, the same on every run. */
export function makeOrders(count: number, { from, to }: Pick<Window, 'from' | 'to'>, amount?: string): Order[] {
  return Array.from({ length: count }, (_, index) => ({
    id: String(index + 1),
    at: new Date(from + Math.floor(((to - from) * index) / count)).toISOString(),
    amount:
      amount ??
      Big(500 + ((index * 7919) % 20_000))
        .div(100)
        .toFixed(2),
  }));
}

export function inBatches<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
