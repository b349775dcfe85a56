// Plays a day's trade, faults and troubles, up to the night's run.
import { daysAfter, instantOf, jumpTo } from './clock.ts';
import type { Dice } from './dice.ts';
import type { DayPlan } from './plan.ts';
import type { Mend, Shop } from './shop.ts';
import { letBooksReplicate } from './stack.ts';
import type { Trouble } from './troubles.ts';

const FAULT_TIMES = ['14:00', '17:00', '20:00'];

/** Stands for the hours in which replicas, unless they are stopped, catch up. */
async function letTimePass({ stack }: Shop, isStale: boolean): Promise<void> {
  const following = isStale ? stack.replicas.slice(0, 1) : stack.replicas;
  const syncs = ['orders', 'payments', 'takings'].flatMap((table) =>
    following.map((client) => client.command({ query: `SYSTEM SYNC REPLICA ${table} LIGHTWEIGHT` })),
  );
  await Promise.all(syncs);
}

/** Returns what is to be mended once the run is over. */
export async function playDay(shop: Shop, plan: DayPlan, dice: Dice): Promise<Mend[]> {
  const { orders, payments } = shop;
  const { date, sales, faults, troubles } = plan;
  const [midnight, mends] = [instantOf(daysAfter(date, 1), '00:00'), [] as Mend[]];
  const note = (mend: unknown): void => void (mend && mends.push(mend as Mend));
  const trade = async (instant: number, count: number | number[], daysBack = plan.changesDaysBack): Promise<void> => {
    jumpTo(instant);
    await Promise.all([orders.trade(count, daysBack), payments.trade(count)]);
  };
  const strike = async (instant: number, fault: DayPlan['faults'][0]): Promise<void> => {
    const { name, hop, losesNoRow, pipeline, rows, dayOf, make } = fault;
    jumpTo(instant);
    const harmed = dayOf ? dayOf(shop) : date;
    if (!harmed) return;
    note(await make(shop, rows, harmed));
    shop[pipeline].truth.on(harmed).faults.push({ name: `${name} (${rows})`, hop, losesNoRow });
  };
  const disturb = async (when: Trouble['from']): Promise<void> => {
    for (const { from, make } of troubles) if (from === when) note(await make(shop, dice));
  };

  [payments.isAsync, payments.replica] = [plan.insertsAsync, plan.sinkReplica];
  await trade(instantOf(date, '12:00'), Math.ceil(sales * 0.6));
  await disturb('noon');
  for (const [index, fault] of faults.entries())
    if (!fault.stalls && !fault.blinds) await strike(instantOf(date, FAULT_TIMES[index] as string), fault);
  await trade(instantOf(date, '23:00'), Math.floor(sales * 0.4));
  for (const fault of faults) if (fault.stalls) await strike(instantOf(date, '23:45'), fault);
  await trade(midnight + 2000, plan.sellsAtMidnight ? [midnight - 20_000, midnight - 1, midnight, midnight + 1] : 0, 1);

  await letBooksReplicate(shop.stack);
  jumpTo(instantOf(daysAfter(date, 1), '01:50'));
  await disturb('run');
  for (const fault of faults) if (fault.blinds) await strike(Date.now(), fault);
  await letTimePass(
    shop,
    troubles.some(({ name }) => name === 'ClickHouse replica stops fetching'),
  );
  jumpTo(instantOf(daysAfter(date, 1), '02:00'));
  // After the jump: to the job, a merge that ended just before it is minutes old, and so due in the log.
  await shop.stack.onReplicas('SYSTEM FLUSH LOGS');
  return mends;
}
