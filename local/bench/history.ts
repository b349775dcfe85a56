// One day's run with a year behind it in the tables, the topic, the logs and the store, against the same day alone.
import { addDays, spanOf } from '../../lambda/model/window.ts';
import { median, spread } from './measure.ts';
import { type Estate, withEstate } from './scale/estate.ts';

const DATE = '2026-08-14';
const DAYS = 365;
const ORDERS_A_DAY = 5000;
const ROUNDS = 15;
// Room for noise. Reading the year's rows even once would take more.
const ALLOWED_RATIO = 1.25;

async function measure(young: Estate, old: Estate): Promise<boolean> {
  const year = Array.from({ length: DAYS }, (_, index) => addDays(DATE, index + 1 - DAYS));
  await young.addPipeline('orders', [DATE], ORDERS_A_DAY);
  await old.addPipeline('orders', year, ORDERS_A_DAY);
  await young.reconcile(['orders'], DATE);
  const backfill = await old.reconcile(['orders'], spanOf(year));

  const [alone, afterYear]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    alone.push((await young.reconcile(['orders'], DATE)).seconds);
    afterYear.push((await old.reconcile(['orders'], DATE)).seconds);
  }
  const ratio = median(afterYear) / median(alone);
  console.log(`the day alone     ${spread(alone)}
with ${DAYS} days     ${spread(afterYear)}, ${ratio.toFixed(2)} times as long; allowed ${ALLOWED_RATIO}
the year's backfill ${backfill.seconds.toFixed(0)} s, ${backfill.megabytes.toFixed(0)} MB`);
  return ratio <= ALLOWED_RATIO;
}

export default (): Promise<boolean> => withEstate((young) => withEstate((old) => measure(young, old)));
