import { readFileSync } from 'node:fs';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { makeOrders } from '../../local/seed/orders.ts';
import { connectMysql, MYSQL_PASSWORD, startMysql } from '../../local/servers/mysql.ts';
import { createPager, createSecret } from '../support/aws.ts';
import { listener, stoppedServer } from '../support/listener.ts';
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
const movedTo = (name, address) =>
  name === 'kafka' ? { brokers: address } : { url: SOURCES[name].url.replace(/127\.0\.0\.1:\d+/, address) };

async function expectStoredAndPaged(name, change, cause, options) {
  const pager = await createPager();
  const config = { ...changed(name, change), pager: pager.arn };
  const { location } = await runPipeline(pipelineFor(name), config, { date: DATE, page: true, ...options });
  const stored = readFileSync(location.replace('.html', '.json'), 'utf8');
  const pages = await pager.pages();

  expect(JSON.parse(stored).verdict).toBe('error');
  expect(verdicts(JSON.parse(stored))).toEqual(UNREAD[name]);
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

test('a MySQL that offers no TLS is read without it', async () => {
  const server = await startMysql(['--tls-version=', '--mysql-native-password=ON']);
  onTestFinished(server.stop);
  const admin = await connectMysql(server.address);
  await admin.query(`ALTER USER recon IDENTIFIED WITH mysql_native_password BY '${MYSQL_PASSWORD}'`);
  await admin.end();
  const business = { source: 'mysql', query: `SELECT DATE '${DATE}' AS at`, time: 'at', amount: 1 };
  const report = await reconcile({ ...pipelines.mysql, business }, changed('mysql', { url: server.address.url }));
  expect(report).toMatchObject({ errors: [], stages: { business: { rows: 1 } } });
});

test('an expression cannot write, even for a user who may', async () => {
  const sequence = uniqueName();
  await execute('postgres', `CREATE SEQUENCE ${sequence}`);
  const business = { ...pipelines.postgres.business, where: `nextval('${sequence}') > 0` };
  const { errors } = await reconcile({ ...pipelines.postgres, business }, changed('postgres', { user: 'postgres' }));
  expect(errors).toMatchObject([{ message: expect.stringContaining('read-only transaction') }]);
});

test.each([
  ['prefer', 'pass'],
  ['verify-full', 'error'],
])('sslmode=%s against a PostgreSQL without TLS: %s', async (mode, verdict) => {
  const report = await reconcile(
    pipelines.postgres,
    changed('postgres', { url: `${SOURCES.postgres.url}?sslmode=${mode}` }),
  );
  expect(report.verdict).toBe(verdict);
});
