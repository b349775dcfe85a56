// The properties rest on a simulator. Here its histories are played on real servers, to show that it tells the truth.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide } from '../../lambda/verdict/decide.ts';
import { backdatePartLog, insertRows } from '../../local/seed/clickhouse.ts';
import { cases, ENGINES } from '../support/histories/generate.ts';
import { money, SPELLINGS } from '../support/histories/keys.ts';
import { simulate, stagesOf } from '../support/histories/simulate.ts';
import { DESIGNS } from '../support/histories/table.ts';
import { clickhouse, createTable, DATE, DAY, execute, INSTANT, NOON, runPipeline, topicOf } from '../support/world.ts';

const PARTITIONS = { day: 'PARTITION BY toDate(at)', month: 'PARTITION BY toYYYYMM(at)', none: '' };
const noonOf = (day) => (DAY.from + DAY.to) / 2 + day * 86_400_000;

const written = ({ id, day, amount, ...rest }, { spelling }) => ({
  id: SPELLINGS[spelling].warehouse.write(id),
  at: new Date(noonOf(day)).toISOString(),
  amount: money(amount),
  ...rest,
});

async function warehouseOf({ setUp, layout, played: { inserts } }) {
  const { name, of } = DESIGNS[setUp.engine];
  const id = SPELLINGS[layout.spelling].warehouse.column;
  const columns = { id, at: INSTANT, amount: 'Decimal(18, 2)', v: 'UInt8', sign: 'Int8', gone: 'UInt8' };
  // Only OPTIMIZE merges, so that it happens where the history says.
  const engine = `${name}(${of}) ${PARTITIONS[layout.partitioning]} ORDER BY id SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1`;
  const { source, table } = await createTable('clickhouse', columns, [], engine);
  await execute(source, `SYSTEM START MERGES ${table}`);
  for (const [index, { rows, insertedOn, thenMerges }] of inserts.entries()) {
    const values = rows.map((row) => written(row, layout));
    await insertRows(clickhouse, table, values, { optimize_on_insert: Number(layout.optimizesOnInsert) });
    if (thenMerges) await execute(source, `OPTIMIZE TABLE ${table} FINAL`);
    const endsItsDay = inserts[index + 1]?.insertedOn !== insertedOn;
    if (setUp.kafka && endsItsDay && insertedOn <= 0) await backdatePartLog(clickhouse, table, noonOf(insertedOn));
  }
  return { source, table };
}

async function onServers(day) {
  const { setUp, layout, played } = day;
  const { column, write } = SPELLINGS[layout.spelling].books;
  const rows = played.books.map(({ id, amount }) => [write(id), NOON, money(amount)]);
  const [books, warehouse, topic] = await Promise.all([
    createTable('mysql', { id: column, at: INSTANT, amount: 'DECIMAL(18, 2)' }, rows),
    warehouseOf(day),
    setUp.kafka &&
      topicOf(
        played.sent.map((row) => written(row, layout)),
        1,
      ),
  ]);
  const gathered = [];
  const progress = { gathered: (evidence) => gathered.push(evidence) };
  await runPipeline(stagesOf(setUp, { books, warehouse, topic }), {}, { date: DATE, progress });
  return gathered[0];
}

const pick = (from, ...names) => from && Object.fromEntries(names.map((name) => [name, from[name]]));

function figuresOf({ stages, merges, bridge, comparison, errors }) {
  const ofTable = (stage) => ({
    ...pick(stage, 'rows', 'engine', 'repeatedRows', 'takesRowsBack', 'collapsesRows', 'sumsRows', 'byFinalAlone'),
    conflictingKeys: stage.conflictingKeys ?? 0,
    amounts: stage.amounts.map(({ amount }) => Number(amount)),
  });
  return {
    errors,
    tables: [stages.business, stages.raw, stages.aggregate].map(ofTable),
    kafka: pick(stages.kafka, 'rows', 'accuracy', 'repeatedRows', 'keylessRows'),
    partLog: pick(stages.partLog, 'rows', 'collapsedRows'),
    merges: merges && { ...merges, statements: [] },
    bridge,
    comparison: pick(comparison, 'against', 'differingKeys', 'multiples', 'droppedZeroKeys', 'unfinished'),
  };
}

function rulingsOf(evidence) {
  const { checks } = decide(evidence);
  return Object.entries(checks).map(([name, { ruling, value }]) => [name, ruling, value]);
}

// A sample cannot be made to err by a given number of rows, and these runs have no earlier report.
const playable = cases.filter(({ history, setUp }) => !setUp.kafka?.estimate && history.otherDay?.when !== 'refill');
const SAMPLE = ENGINES.flatMap((engine, index) =>
  fc
    .sample(playable, { seed: Number(process.env.HISTORIES_SEED ?? 0) + index + 1, numRuns: 4 })
    .map((one) => ({ ...one, setUp: { ...one.setUp, engine, hasKeys: one.setUp.hasKeys || engine === 'versioned' } })),
);

test.concurrent.each(SAMPLE)(
  'history %#, on a $setUp.engine table, gives the evidence that was simulated',
  async (given) => {
    const day = await simulate({ ...given, isLoggedToday: true });
    const evidence = await onServers(day);
    expect(figuresOf(evidence)).toEqual(figuresOf(day.evidence));
    expect(rulingsOf(evidence)).toEqual(rulingsOf(day.evidence));
    // Early warnings are of the server's load, which is no part of a history.
    expect(decide({ ...evidence, pressure: undefined }).verdict).toBe(decide(day.evidence).verdict);
  },
);

test.each(['collapsing', 'roll-up'])('an update of a %s table is no repeat in its topic', async (engine) => {
  const day = await simulate({
    history: { orders: [{ amounts: [5000, 1999] }], faults: {} },
    setUp: { engine, hasKeys: true, kafka: { hasKey: true } },
    layout: { partitioning: 'day', spelling: 'number', optimizesOnInsert: true, batches: [{ rows: 1 }] },
  });
  const evidence = await onServers(day);
  expect([evidence.stages.kafka.repeatedRows, decide(evidence).checks.duplicates.ruling]).toEqual([0, 'pass']);
});
