import { readFileSync } from 'node:fs';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { makeOrders } from '../../local/seed/orders.ts';
import { connectMysql, MYSQL_PASSWORD, startMysql } from '../../local/servers/mysql.ts';
import { createPager, createSecret } from '../support/aws.ts';
import { listener, stoppedServer } from '../support/listener.ts';
import { ANSWERED, ask, impatient, movedTo } from '../support/sources.ts';
import {
  allStages,
  books,
  DATE,
  DAY,
  execute,
  reconcile,
  runPipeline,
  SOURCES,
  uniqueName,
  verdicts,
} from '../support/world.ts';

const orders = makeOrders(100, DAY);
const WRONG_PASSWORD = 'not-the-password';
const UNREAD = {
  mysql: { deviation: 'error', duplicates: 'error', ingestion: 'pass' },
  postgres: { deviation: 'error', duplicates: 'error', ingestion: 'pass' },
  clickhouse: { deviation: 'error', duplicates: 'error', ingestion: 'error' },
  kafka: { deviation: 'pass', duplicates: 'pass', ingestion: 'error' },
};

const pipelines = {};
beforeAll(async () => {
  pipelines.mysql = await allStages(orders, [orders], 'MergeTree');
  pipelines.postgres = { ...pipelines.mysql, business: await books(orders, 'postgres') };
});
const pipelineFor = (name) => pipelines[name] ?? pipelines.mysql;
const changed = (name, change) => ({ sources: { [name]: { ...SOURCES[name], ...change } } });

async function expectStoredAndPaged(name, change, cause, options) {
  impatient({ backOff: 5 });
  const pager = await createPager();
  const config = { ...changed(name, change), pager: pager.arn };
  const { location } = await runPipeline(pipelineFor(name), config, { date: DATE, page: true, ...options });
  const stored = readFileSync(location.replace('.html', '.json'), 'utf8');
  const pages = await pager.pages();

  expect(JSON.parse(stored).verdict).toBe('error');
  expect(verdicts(JSON.parse(stored))).toEqual(UNREAD[name]);
  if (!options) expect(JSON.parse(stored).errors.filter(({ unreachable }) => !unreachable)).toEqual([]);
  expect(pages).toHaveLength(1);
  expect(pages[0].Message).toContain(`could not be read from ${name}`);
  expect(pages[0].Message).toMatch(cause);
  for (const text of [stored, readFileSync(location, 'utf8'), pages[0].Message])
    expect(text).not.toMatch(/p@ss|not-the-password/);
}

test.each(Object.keys(UNREAD))('%s is down', async (name) => {
  await expectStoredAndPaged(name, movedTo(name, await stoppedServer()), /ECONNREFUSED/);
});

test.each(Object.keys(UNREAD))('%s drops the connection', async (name) => {
  await expectStoredAndPaged(
    name,
    movedTo(name, (await listener({ hangUp: true })).address),
    /ECONNRESET|EPIPE|closed|hang up|terminated/i,
  );
});

test.each(Object.keys(UNREAD))('%s never answers', async (name) => {
  await expectStoredAndPaged(name, movedTo(name, (await listener()).address), /time limit/, { timeoutMs: 5000 });
});

test.each(['mysql', 'postgres', 'clickhouse'])('%s refuses the password', async (name) => {
  await expectStoredAndPaged(name, { password: WRONG_PASSWORD }, /Access denied|authentication failed/i);
});

test('a secret cannot be read', async () => {
  await expectStoredAndPaged(
    'mysql',
    { password: '${secret:no/such#password}' },
    /the secret no\/such could not be read/,
  );
  const id = await createSecret(WRONG_PASSWORD);
  await expectStoredAndPaged('mysql', { password: `\${secret:${id}#password}` }, /is not JSON/);
});

test('a missing right is named, and spoils only its own check', async () => {
  const report = await reconcile(pipelines.mysql, changed('clickhouse', { user: 'no_part_log' }));
  expect(verdicts(report)).toEqual(UNREAD.kafka);
  expect(report.checks.ingestion.summary).toMatch(/grant.*system\.part_log/);
});

test('a profile that would cut an answer short gives an error instead', async () => {
  const report = await reconcile({ raw: pipelines.mysql.aggregate }, changed('clickhouse', { user: 'truncating' }));
  expect(report.checks.duplicates).toMatchObject({
    verdict: 'error',
    summary: expect.stringContaining('max_rows_to_read'),
  });
});

test('a stage that no check needs is still an error when it cannot be read', async () => {
  const { aggregate: _, ...pipeline } = pipelines.mysql;
  const report = await reconcile(pipeline, changed('mysql', { password: WRONG_PASSWORD }));
  expect([report.verdict, verdicts(report)]).toEqual(['error', { ingestion: 'pass' }]);
});

test.each(['mysql', 'postgres', 'clickhouse'])('%s takes a password from a variable inside its URL', async (name) => {
  const { type, url, password } = SOURCES[name];
  const sources = { [name]: { type, url: url.replace(/\/\/(recon@)?/, '//recon:${PASSWORD}@') } };
  const report = await reconcile(pipelineFor(name), { sources }, { date: DATE, variables: { PASSWORD: password } });
  expect(report).toMatchObject({ errors: [], verdict: 'pass' });
});

test("a plain URL gets into a stock MySQL 8 on a user's very first login", async () => {
  const user = uniqueName();
  await execute('mysql', `CREATE USER ${user} IDENTIFIED BY 'first'; GRANT SELECT ON shop.* TO ${user}`);
  const sources = { mysql: { type: 'mysql', url: SOURCES.mysql.url.replace('recon', `${user}:first`) } };
  expect(await reconcile(pipelines.mysql, { sources })).toMatchObject({ errors: [], verdict: 'pass' });
});

test('a MySQL without TLS, whose defaults would cut and bend an answer, is read whole unless TLS is asked for', async () => {
  const server = await startMysql([
    '--tls-version=',
    '--mysql-native-password=ON',
    '--init-connect=SET NAMES latin1, sql_select_limit = 1',
    '--group-concat-max-len=4',
    '--div-precision-increment=0',
    '--sql-mode=PAD_CHAR_TO_FULL_LENGTH,NO_BACKSLASH_ESCAPES',
    '--transaction-isolation=READ-UNCOMMITTED',
  ]);
  onTestFinished(server.stop);
  const admin = await connectMysql(server.address);
  await admin.query(`ALTER USER recon IDENTIFIED WITH mysql_native_password BY '${MYSQL_PASSWORD}';
    CREATE TABLE t (name CHAR(8)); INSERT INTO t VALUES ('上海'), ('Zürich'); BEGIN; INSERT INTO t VALUES ('undone')`);
  const source = { ...SOURCES.mysql, url: server.address.url };
  const sql = "SELECT name, GROUP_CONCAT(name, '\\t') AS joined, 5 / 4 AS share FROM t GROUP BY name ORDER BY name";
  expect((await ask(source, sql)).evidence).toEqual([
    { name: 'Zürich', joined: 'Zürich\t', share: '1.2500' },
    { name: '上海', joined: '上海\t', share: '1.2500' },
  ]);
  expect((await ask({ ...source, tls: { verify: false } })).failure).toMatch(/this port offers none/);
  await admin.end();
});

test('an expression cannot write, even for a user who may', async () => {
  const sequence = uniqueName();
  await execute('postgres', `CREATE SEQUENCE ${sequence}`);
  const business = { ...pipelines.postgres.business, where: `nextval('${sequence}') > 0` };
  const { errors } = await reconcile({ ...pipelines.postgres, business }, changed('postgres', { user: 'postgres' }));
  expect(errors).toMatchObject([{ message: expect.stringContaining('read-only transaction') }]);
});

test('sslmode=prefer gets into a PostgreSQL without TLS', async () => {
  expect(await ask({ ...SOURCES.postgres, url: `${SOURCES.postgres.url}?sslmode=prefer` })).toEqual(ANSWERED);
});
