// The layouts follow their makers' documentation or source; the rows are written here as each feed would write them.
import { describe, expect, test } from 'vitest';
import { REPLICATED_CLUSTER } from '../../../local/servers/replicated.ts';
import { doctor, warningsOn } from '../../support/doctor.ts';
import { initAndRun } from '../../support/init.ts';
import { liveReplicas } from '../../support/live-replicas.ts';
import { createTable, NOON, uniqueName, verdicts } from '../../support/world.ts';

const pair = await liveReplicas();
const warehouse = pair.source.url.replace('//', '//recon@');
const [first] = pair.replicas;
const COLUMNS = "id UInt64, paid_at DateTime('UTC'), amount Decimal(9, 2)";
const shop = { id: 'bigint PRIMARY KEY', paid_at: 'datetime', amount: 'decimal(9, 2)' };
const business = await createTable('mysql', shop, [[1, NOON, 7]]);

async function create(columns, engine, table = uniqueName()) {
  for (const replica of pair.replicas)
    await replica.run(`CREATE TABLE ${table} (${columns}) ENGINE = ${engine}`, `SYSTEM STOP MERGES ${table}`);
  return table;
}

/** Order 1 is placed and corrected; order 2 is placed and deleted. Each of `marks` ends one of these four rows. */
async function changed(table, marks, into = table) {
  const rows = [`1, '${NOON}', 5`, `1, '${NOON}', 7`, `2, '${NOON}', 3`, `2, '${NOON}', 3`];
  for (const [index, row] of rows.entries()) await first.run(`INSERT INTO ${into} VALUES (${row}, ${marks[index]})`);
  await pair.sync(table);
  return table;
}

async function proposed(table, books = business) {
  await pair.everywhere('SYSTEM FLUSH LOGS');
  const written = await initAndRun(books, table, { warehouse, pipeline: 'gmv' });
  return { ...written, warnings: warningsOn(written.findings, 'aggregate').map(({ message }) => message) };
}

const BINLOG = ["'binlog.000009', 900, 0", "'binlog.000010', 4, 0", "'binlog.000010', 80, 0", "'binlog.000010', 80, 1"];

test.each([
  [
    "Debezium's flattened events from PostgreSQL",
    ['__deleted String, __source_ts_ms Int64, __lsn String', 'MergeTree'],
    ["'false', 1, '9'", "'false', 1, '10'", "'false', 1, '11'", "'true', 1, '12'"],
    { version: 'toUInt64OrZero(__lsn)', deleted: "__deleted = 'true'" },
  ],
  [
    "Debezium's, with only the operation and the times, of which the source's goes backwards",
    ['__op LowCardinality(String), __source_ts_ms UInt64, __ts_ms UInt64', 'ReplacingMergeTree'],
    ["'c', 2, 1", "'u', 1, 2", "'c', 3, 3", "'d', 4, 4"],
    { version: '__ts_ms', deleted: "__op = 'd'" },
  ],
  [
    "Debezium's from MySQL, across a new binlog file",
    ['__file String, __pos Int64, __row Int32, __deleted Bool', 'MergeTree'],
    BINLOG.map((place, index) => `${place}, ${index === 3}`),
    { version: expect.stringMatching(/__file.*__pos.*__row/), deleted: '__deleted' },
  ],
  [
    "ClickHouse's own for Debezium",
    ['version UInt64, deleted UInt8', 'ReplacingMergeTree(version, deleted)'],
    ['1, 0', '2, 0', '3, 0', '4, 1'],
    { version: 'version', deleted: 'deleted' },
  ],
  [
    "Altinity's",
    ['_version UInt64, is_deleted UInt8', 'ReplacingMergeTree(_version, is_deleted)'],
    ['1, 0', '2, 0', '3, 0', '4, 1'],
    { version: '_version', deleted: 'is_deleted' },
  ],
  [
    "Altinity's older one",
    ['_version UInt64, _sign Int8', 'ReplacingMergeTree(_version)'],
    ['1, 1', '2, 1', '3, 1', '4, -1'],
    { version: '_version', deleted: '_sign < 0' },
  ],
  ...['ReplacingMergeTree(_peerdb_version)', 'MergeTree'].map((engine) => [
    `PeerDB's ${engine}`,
    ['_peerdb_synced_at DateTime64(9) DEFAULT now64(), _peerdb_is_deleted Int8, _peerdb_version Int64', engine],
    ['DEFAULT, 0, 0', 'DEFAULT, 0, 2', 'DEFAULT, 0, 3', 'DEFAULT, 1, 4'],
    { version: '_peerdb_version', deleted: '_peerdb_is_deleted', insertedAt: '_peerdb_synced_at' },
  ]),
])('a layout is recognised, and its healthy day passes: %s', async (_, [columns, engine], marks, expected) => {
  const table = await changed(await create(`${COLUMNS}, ${columns}`, `Replicated${engine} ORDER BY id`), marks);
  const { aggregate, report, warnings, sources } = await proposed(table);
  expect(aggregate).toEqual({ source: 'warehouse', table, time: 'paid_at', amount: 'amount', key: 'id', ...expected });
  expect(sources.warehouse.cluster).toBe(REPLICATED_CLUSTER);
  expect(verdicts(report)).toMatchObject({ deviation: 'pass', duplicates: 'pass' });
  expect(warnings.join()).not.toMatch(/version|newest/);
});

test("the business's own flag counts beside the feed's, behind a Distributed table", async () => {
  const columns = `${COLUMNS}, is_deleted Bool, _peerdb_is_deleted UInt8, _peerdb_version UInt64`;
  const shard = await create(columns, 'ReplicatedReplacingMergeTree(_peerdb_version) ORDER BY id');
  await changed(shard, ['0, 0, 1', '0, 0, 2', '0, 0, 3', '1, 0, 4']);
  const table = uniqueName();
  await first.run(
    `CREATE TABLE ${table} AS ${shard} ENGINE = Distributed(${REPLICATED_CLUSTER}, default, ${shard}, id)`,
  );
  const rows = [
    [1, NOON, 7, 0],
    [2, NOON, 3, 1],
  ];
  const { aggregate, report, text } = await proposed(
    table,
    await createTable('mysql', { ...shop, is_deleted: 'bool' }, rows),
  );
  expect(aggregate).toMatchObject({ version: '_peerdb_version', deleted: '_peerdb_is_deleted OR is_deleted' });
  expect(text).toMatch(new RegExp(`cluster: pair.*written by PeerDB.*tables: \\[default.${shard}\\]`, 's'));
  expect(report.checks.deviation.verdict).toBe('pass');
});

describe('a version that can go backwards', () => {
  const goesBack = (why) => expect.arrayContaining([expect.stringContaining(`can go backwards: it is a ${why}`)]);

  test("is replaced by the file and position, and the day fails on the older row that the engine's FINAL shows", async () => {
    const columns = `${COLUMNS}, __file String, __pos UInt64, __row UInt32, __deleted UInt8`;
    const table = await create(columns, 'ReplicatedReplacingMergeTree(__pos, __deleted) ORDER BY id');
    await changed(
      table,
      BINLOG.map((place, index) => `${place}, ${Number(index === 3)}`),
    );
    const { aggregate, text, warnings, report } = await proposed(table);
    expect(aggregate.version).toContain('__file');
    expect(text).toContain('not __pos, since it is a binlog position, which starts again in each file');
    expect(warnings).toEqual(goesBack('binlog position'));
    expect(report.checks.deviation.verdict).toBe('fail');
  });

  test.each([
    ["JSONExtractUInt(message, 'source', 'pos')", 'binlog position'],
    ['place + 1', 'binlog position'],
    ['_offset', 'Kafka offset'],
    ["bitShiftLeft(toUInt64(extract(file, '[0-9]+$')), 32) + place", undefined],
    ["position(message, 'x')", undefined],
  ])('is found in the view that fills it: %s', async (expression, why) => {
    const table = await create(`${COLUMNS}, version UInt64`, 'ReplicatedReplacingMergeTree(version) ORDER BY id');
    await first.run(
      `CREATE TABLE ${table}_in (${COLUMNS}, message String, _offset UInt64, \`source.pos\` UInt64) ENGINE = Null`,
      `CREATE MATERIALIZED VIEW ${table}_feed TO ${table}
      AS WITH JSONExtractString(message, 'source', 'file') AS file, \`source.pos\` AS place
      SELECT id, paid_at, amount, ${expression} AS version FROM ${table}_in`,
    );
    const { aggregate, text, warnings } = await proposed(table);
    expect(aggregate.version).toBe(why ? undefined : 'version');
    expect(text.includes(`not version, since it is a ${why}`)).toBe(why !== undefined);
    expect(warnings.filter((one) => /version/.test(one))).toEqual(why ? goesBack(why) : []);
  });
});

test.each([
  [
    'orders UInt64, revenue Decimal(38, 2)',
    'Summing',
    'count() AS orders, sum(amount) AS revenue',
    'amount',
    'revenue',
  ],
  ['n AggregateFunction(count)', 'Aggregating', 'countState() AS n', '1', 'finalizeAggregation(n)'],
])('a roll-up of %s is traced to its rows through its view', async (columns, engine, select, ours, theirs) => {
  const rows = await create(COLUMNS, 'ReplicatedMergeTree ORDER BY id');
  const daily = await create(`day Date, ${columns}`, `Replicated${engine}MergeTree ORDER BY day`);
  await first.run(
    `CREATE MATERIALIZED VIEW ${daily}_view TO ${daily} AS SELECT toDate(paid_at) AS day, ${select} FROM ${rows} GROUP BY day`,
    `INSERT INTO ${rows} VALUES (1, '${NOON}', 7), (2, '${NOON}', 3)`,
  );
  await Promise.all([rows, daily].map(pair.sync));
  const orders = [
    [1, NOON, 7],
    [2, NOON, 3],
  ];
  const written = await proposed(daily, await createTable('mysql', shop, orders));
  expect(written).toMatchObject({
    business: { amount: ours },
    raw: { table: `default.${rows}`, key: 'id' },
    aggregate: { table: daily, time: 'day', amount: theirs },
    report: { verdict: 'pass' },
  });
});

test("doctor's grant shows a user the shards that ClickHouse hides from it", async () => {
  const user = uniqueName();
  await first.run(
    `CREATE DATABASE ${user}`,
    ...['t_0', 't_1'].map((table) => `CREATE TABLE ${user}.${table} (${COLUMNS}) ENGINE = MergeTree ORDER BY paid_at`),
    `CREATE USER ${user} IDENTIFIED BY 'pw' SETTINGS readonly = 2`,
    `GRANT SELECT ON ${user}.t_0 TO ${user}`,
  );
  const sources = { own: { type: 'clickhouse', url: `${first.source.url}/${user}`, user, password: 'pw' } };
  const examine = async () =>
    (await doctor({ raw: { source: 'own', tables: 't_%', time: 'paid_at', key: 'id' } }, { sources })).filter(
      ({ subject }) => subject === 'pipelines.gmv.aggregate',
    );
  const [matched, hidden] = await examine();
  expect([matched.message, hidden.status]).toEqual([expect.stringContaining('matches 1 table'), 'warn']);
  await first.run(hidden.fix);
  expect(await examine()).toMatchObject([{ message: expect.stringContaining('matches 2 tables') }, { status: 'ok' }]);
});
