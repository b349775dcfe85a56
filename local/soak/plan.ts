// What a seed holds in store for a day. Each day has dice of its own, so it is the same in a stretch and in a year.
import { COVERAGE_FAULTS } from './coverage-faults.ts';
import { type Dice, diceOf } from './dice.ts';
import { FAULTS, type Fault } from './faults.ts';
import { TROUBLES, type Trouble } from './troubles.ts';

export interface DayPlan {
  date: string;
  /** Of each pipeline, before faults add theirs. */
  sales: number;
  /** Whether orders fall on the day's last millisecond and the next day's first, and travel after midnight. */
  sellsAtMidnight: boolean;
  insertsAsync: boolean;
  sinkReplica: 0 | 1;
  /** How old the day is whose orders are refunded and deleted beside today's. */
  changesDaysBack: number;
  faults: (Fault & { name: string; rows: number })[];
  troubles: (Trouble & { name: string })[];
}

const QUIET_DAYS = 0.04;
const SECOND_FAULTS = 0.2;
/** For each night with one of the other faults. */
const COVERAGE_FAULTS_A_NIGHT = 0.5;

function draw(dice: Dice, among: Record<string, Fault>, count: number, sales: number): DayPlan['faults'] {
  return dice.some(Object.entries(among), count).map(([name, fault]) => {
    const timesLimit = dice.chance(0.5) ? dice.between(0.05, 0.7) : 1.6 * 7 ** dice.between(0, 1);
    return { ...fault, name, rows: Math.ceil(sales * Math.min(fault.limit * timesLimit, 0.3)) };
  });
}

export function planDay(seed: string, date: string, faultyNights: number): DayPlan {
  const dice = diceOf(`${seed} ${date}`);
  const isQuiet = dice.chance(QUIET_DAYS);
  const sales = isQuiet ? dice.pick([0, 2, 7]) : dice.whole(400, 800);
  const count = isQuiet || !dice.chance(faultyNights) ? 0 : dice.chance(SECOND_FAULTS) ? 2 : 1;
  const faults = draw(dice, FAULTS, count, sales);
  // A stalled feed leaves nothing for a stalled sink to fall behind on.
  const [first, second] = faults;
  if (first?.stalls && second?.stalls && first.pipeline === second.pipeline) faults.pop();
  // These come on top, so that they make no other fault rarer. Nor may one hide another from the job.
  const more = diceOf(`${seed} ${date} coverage`);
  const further = draw(
    more,
    COVERAGE_FAULTS,
    Number(!isQuiet && more.chance(faultyNights * COVERAGE_FAULTS_A_NIGHT)),
    sales,
  );
  faults.push(...further.filter(({ blinds, pipeline }) => !blinds || faults.every((one) => one.pipeline !== pipeline)));
  return {
    date,
    sales,
    sellsAtMidnight: sales > 0 && dice.chance(1 / 3),
    insertsAsync: dice.chance(0.25),
    sinkReplica: dice.pick([0, 1]),
    changesDaysBack: more.whole(1, 3),
    faults,
    troubles: Object.entries(TROUBLES).flatMap(([name, trouble]) =>
      dice.chance(trouble.rate) ? { ...trouble, name } : [],
    ),
  };
}
