import { describe, expect, test, vi } from 'vitest';
import { ANSWERED, ask, impatient, proxied } from '../support/sources.ts';
import { clickhouse, DATE, ENGINES, execute, reconcile, SOURCES, uniqueName } from '../support/world.ts';

/** A statement that takes so long and sends nothing meanwhile. It gives one column, `at`. */
const slowly = (name, seconds, mark) =>
  ({
    mysql: `SELECT DATE '${DATE}' AS at FROM (SELECT SLEEP(${seconds}) AS ${mark}) AS slow`,
    postgres: `SELECT DATE '${DATE}' AS at FROM pg_sleep(${seconds}) AS ${mark}`,
    clickhouse: `SELECT toDate('${DATE}') + sum(sleepEachRow(1e-6)) AS at FROM numbers(${seconds * 1e6}) AS ${mark}`,
  })[name];

/** How many statements of the reader's hold the mark, by the server's own list. */
async function running(name, mark) {
  if (name === 'clickhouse') {
    const query = `SELECT 1 FROM system.processes WHERE user != 'default' AND query LIKE '%${mark}%'`;
    return (await (await clickhouse.query({ query })).json()).data.length;
  }
  if (name === 'mysql') {
    const list = `SELECT 1 FROM information_schema.PROCESSLIST WHERE USER = 'recon' AND INFO LIKE '%${mark}%'`;
    return (await execute(name, list))[0].length;
  }
  return (await execute(name, `SELECT 1 FROM pg_stat_activity WHERE usename = 'recon' AND query LIKE '%${mark}%'`))
    .rowCount;
}

const begun = (name, mark) => vi.waitFor(async () => expect(await running(name, mark)).toBe(1), { timeout: 30_000 });

async function expectCancelledAtDeadline(name, source) {
  const [mark, deadline] = [uniqueName(), new AbortController()];
  const asked = ask(source, slowly(name, 300, mark), deadline.signal);
  await begun(name, mark);
  deadline.abort(new Error('time is up'));
  expect(await asked).toEqual({ failure: 'time is up' });
  expect(await running(name, mark)).toBe(0);
}

describe.each(ENGINES)('%s', (name) => {
  test('runs nothing once the deadline has passed', () => expectCancelledAtDeadline(name, SOURCES[name]));

  test('runs nothing once a reader has given up', async () => {
    const mark = uniqueName();
    const outcome = await ask(SOURCES[name], async (session) => {
      session.query(slowly(name, 300, mark)).catch(() => {});
      await begun(name, mark);
      throw new Error('enough');
    });
    expect([outcome, await running(name, mark)]).toEqual([{ failure: 'enough' }, 0]);
  });

  test('runs nothing once a run has timed out', async () => {
    const mark = uniqueName();
    const stage = (source, seconds) => ({ source, query: slowly(source, seconds, mark), time: 'at', key: 'at' });
    const pipeline = { business: stage(name, 300), aggregate: stage('clickhouse', 0) };
    const report = await reconcile(pipeline, {}, { date: DATE, timeoutMs: 2000 });
    expect(report.errors[0]).toMatchObject({ stage: 'business', message: expect.stringContaining('time limit') });
    expect(await running(name, mark)).toBe(0);
  });

  test('a slow statement is waited for, up to a limit', async () => {
    impatient({ checkEvery: 50 });
    const { proxy, source } = await proxied(name);
    const read = vi.fn((session) => session.query(slowly(name, 1, 'slow')));
    expect((await ask(source, read)).evidence).toHaveLength(1);
    expect(read).toHaveBeenCalledOnce();
    expect(proxy.traffic.length).toBeGreaterThan(1);

    impatient({ silence: 500 });
    const mark = uniqueName();
    expect(await ask(source, slowly(name, 300, mark))).toEqual({ failure: 'a statement gave no answer for 0.5 s' });
    expect(await running(name, mark)).toBe(0);
  });

  test('a connection that goes silent in mid-result is replaced, and its statement ended', async () => {
    impatient({ checkEvery: 50, backOff: 5 });
    const { proxy, source } = await proxied(name);
    const mark = uniqueName();
    // More than the sockets' buffers hold, so that the server is left blocked in sending.
    // ClickHouse is sent less, since it would take its own http_send_timeout of 30 s to give up.
    const rows = {
      mysql: `JSON_TABLE(CONCAT('[', REPEAT('0,', 39), '0]'), '$[*]' COLUMNS (n INT PATH '$'))`,
      postgres: 'generate_series(1, 40)',
      clickhouse: 'numbers(1)',
    };
    const statements = [`SELECT repeat('x', 500000) AS wide FROM ${rows[name]} AS ${mark}`, "SELECT 'yes' AS answer"];
    proxy.inject({ kind: 'silent', afterBytes: 100_000 }, 1);
    expect(await ask(source, (session) => session.query(statements.shift()))).toEqual(ANSWERED);
    expect([proxy.struck(), await running(name, mark)]).toEqual([1, 0]);
  });
});

test.each(['read_only_2', 'version_23_8', 'cutting'])(
  'the deadline also ends a statement of the ClickHouse user %s',
  (user) => expectCancelledAtDeadline('clickhouse', { ...SOURCES.clickhouse, user }),
);
