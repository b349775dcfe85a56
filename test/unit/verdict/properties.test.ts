// What must hold of the verdict on any history. HISTORIES and HISTORIES_SEED run more cases, or others.
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { decide } from '../../../lambda/verdict/decide.ts';
import { reportOf } from '../../support/evidence.ts';
import { ENGINES, histories, layouts, setUps } from '../../support/histories/generate.ts';
import { leftNoPart, mimicsRepeats, OUT_OF_SIGHT, outOfSight } from '../../support/histories/out-of-sight.ts';
import { simulate } from '../../support/histories/simulate.ts';
import { WITHHOLDINGS } from '../../support/histories/withhold.ts';

const RUNS = { numRuns: Number(process.env.HISTORIES ?? 700), seed: Number(process.env.HISTORIES_SEED ?? 1) };
const cases = fc.record({ history: histories, setUp: setUps, layout: layouts, otherLayout: layouts });

const judged = (evidence, without) => ({ evidence, without, ...decide(evidence) });

/** A day as it is seen with all its evidence, with each kind taken away, and in another layout. */
async function examine(given) {
  const [day, other] = [await simulate(given), await simulate({ ...given, layout: given.otherLayout })];
  const partial = Object.entries(WITHHOLDINGS).flatMap(([name, withhold]) => {
    const evidence = withhold(day.evidence);
    return evidence ? [judged(evidence, name)] : [];
  });
  const whole = judged(day.evidence, 'nothing');
  return { ...day, whole, partial, views: [whole, ...partial], other: { ...other, whole: judged(other.evidence) } };
}

// Every property draws the same cases, so each is simulated once.
const examined = new Map();

function dayOf(given) {
  const text = JSON.stringify(given);
  if (!examined.has(text)) examined.set(text, examine(given));
  return examined.get(text);
}

/** `faultsOf` lists what is wrong with a day, so that a counterexample comes with its reason. */
const never = (faultsOf) =>
  fc.assert(
    fc.asyncProperty(cases, async (given) => {
      expect(faultsOf(await dayOf(given))).toEqual([]);
    }),
    RUNS,
  );

const giving = (verdict, views) => views.filter((view) => view.verdict === verdict).map(({ without }) => without);
const isUndecided = ({ checks }) => Object.values(checks).some(({ ruling }) => ruling === 'undecided');

const COUNTS = {
  repeats: (flow) => flow.repeats,
  missing: (flow) => flow.missing,
  sent: (flow) => flow.sent,
  inserted: (flow) => flow.inserted,
  gainedBySink: (flow) => flow.gainedBySink,
  topicRepeats: (flow) => flow.topicRepeats?.count,
  deviation: (flow) => flow.deviations[0]?.count,
};

function liesWithin(day, name, { flow }) {
  const { low = -Infinity, high = Infinity } = COUNTS[name](flow)?.possible ?? {};
  const truth = day.truth[name];
  if (truth < Number(low)) return name === 'repeats' && mimicsRepeats(day);
  return truth <= Number(high) || (name === 'repeats' && leftNoPart(day));
}

test.each(Object.keys(COUNTS))('the truth lies within the possible range of %s', (name) =>
  never((day) => day.views.filter((view) => !liesWithin(day, name, view)).map(({ without }) => without)),
);

test('a day that is beyond a limit never passes, unless its fault is out of sight', () =>
  never((day) => (day.truth.beyond.length > 0 && !outOfSight(day) ? giving('pass', day.views) : [])));

test('a pass says what is out of its sight', () =>
  never((day) => {
    if (day.truth.beyond.length === 0 || day.whole.verdict !== 'pass') return [];
    const { summary } = reportOf(day.evidence).checks.duplicates;
    return OUT_OF_SIGHT[outOfSight(day)]?.says.test(summary) ? [] : [summary];
  }));

test('a healthy day never fails, whatever evidence is taken away', () =>
  never(({ truth, views }) => (truth.isHealthy ? giving('fail', views) : [])));

/** Such a day has rows that its evidence cannot tell from a fault's, so it may warn. */
function looksFaulty({ history, setUp: { engine, hasKeys, kafka }, layout, played, table }) {
  const hasErased = table.stored.length < played.delivered.length || table.final.length < table.stored.length;
  return (
    !!kafka?.estimate ||
    history.otherDay?.when === 'refill' ||
    (!!history.otherDay?.replayed && layout.partitioning !== 'day') ||
    (engine === 'collapsing' && !kafka?.hasKey && hasErased) ||
    // Without keys, a row of zero that a table has dropped looks like a lost one.
    (!hasKeys && table.final.length < played.books.length) ||
    table.final.length === 0
  );
}

test('a healthy day passes, whatever its set-up puts out of sight', () =>
  never((day) => (day.truth.isHealthy && !looksFaulty(day) && day.whole.verdict !== 'pass' ? [day.whole.checks] : [])));

test('taking evidence away never turns a fail into a pass', () =>
  never(({ whole, partial }) => (whole.verdict === 'fail' ? giving('pass', partial) : [])));

test('partitioning, batching, merge timing and the spelling of keys never turn a pass into a fail', () =>
  never((day) => {
    const [passing, failing] = ['pass', 'fail'].map((is) => [day, day.other].find(({ whole }) => whole.verdict === is));
    return passing && failing && !outOfSight(passing) && !mimicsRepeats(failing) ? [failing.whole.checks] : [];
  }));

// Writing a report is dear, so checks that have the same reasons and needs are written once.
const written = new Map();

function saysWhatSettles(evidence, name, { reasons, needs }) {
  const kind = [name, ...reasons.map(({ code }) => code), ...needs].join();
  if (!written.has(kind)) written.set(kind, reportOf(evidence).checks[name]);
  const { verdict, undecided, settledBy, summary } = written.get(kind);
  const hasStep = /To settle it, |raise that, or set countFrom: scan/.test(summary);
  return verdict === 'warn' && undecided && settledBy.length > 0 && hasStep;
}

test('an undecided check is a warn that says what would settle it', () =>
  never(({ views }) =>
    views.flatMap(({ evidence, checks }) =>
      Object.entries(checks).filter(
        ([name, check]) => check.ruling === 'undecided' && !saysWhatSettles(evidence, name, check),
      ),
    ),
  ));

describe('the cases reach', () => {
  let drawn = [];
  beforeAll(async () => {
    drawn = await Promise.all(fc.sample(cases, RUNS).map(dayOf));
  });

  const each = (names, kindOf) => Object.fromEntries(names.map(kindOf));
  const KINDS = {
    ...each(['pass', 'warn', 'fail'], (verdict) => [`a ${verdict}`, ({ whole }) => whole.verdict === verdict]),
    ...each(['deviation', 'duplicates', 'ingestion'], (check) => [
      `a day that is beyond the limit of ${check} alone`,
      ({ truth }) => truth.beyond.join() === check,
    ]),
    ...each(['duplicates', 'ingestion'], (check) => [
      `an undecided ${check} check`,
      ({ whole }) => whole.checks[check]?.ruling === 'undecided',
    ]),
    ...each(ENGINES, (engine) => [
      `a healthy pass of a merged ${engine} table`,
      ({ setUp, layout, truth, whole }) =>
        setUp.engine === engine && layout.endsMerged && truth.isHealthy && whole.verdict === 'pass',
    ]),
    // The lost row of zero is too rare to be drawn, and has an example of its own.
    ...each(
      Object.keys(OUT_OF_SIGHT).filter((name) => !name.includes('zero')),
      (name) => [name, (day) => !day.truth.isHealthy && outOfSight(day) === name],
    ),
    ...each(Object.keys(WITHHOLDINGS), (name) => [
      `a fail without ${name}`,
      ({ whole, partial }) => whole.verdict === 'fail' && partial.some(({ without }) => without === name),
    ]),
    'a fail that less evidence leaves undecided': ({ whole, partial }) =>
      whole.verdict === 'fail' && partial.some((view) => view.verdict === 'warn' && isUndecided(view)),
    'a fail that another layout leaves undecided': ({ whole, other }) =>
      whole.verdict === 'fail' && other.whole.verdict === 'warn' && isUndecided(other.whole),
    'a replay that merges have erased': ({ truth, evidence }) => truth.repeats > 0 && evidence.merges?.erasedRows > 0,
    "erased rows beside other days'": ({ evidence }) => evidence.merges?.otherDays?.ownRowsInserted !== undefined,
    'a row of zero that a merge drops on a healthy day': ({ setUp, truth, evidence }) =>
      setUp.engine === 'summing' && truth.isHealthy && evidence.merges.erasedRows > 0,
    'a healthy day with a refill': ({ truth, whole }) => truth.isHealthy && whole.checks.ingestion?.repaired,
  };

  test.each(Object.keys(KINDS))('%s', (kind) => {
    expect(drawn.some(KINDS[kind])).toBe(true);
  });

  test('few days that are exempt', () => {
    const exempt = drawn.filter((day) => outOfSight(day) || mimicsRepeats(day) || leftNoPart(day));
    expect(exempt.length / drawn.length).toBeLessThan(0.2);
  });
});
