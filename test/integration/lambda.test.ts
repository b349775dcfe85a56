import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { installNode24 } from '../../local/install/conda.ts';
import { makeOrders } from '../../local/seed/orders.ts';
import { createBucket, createPager, createSecret } from '../support/aws.ts';
import { synthesize } from '../support/stack.ts';
import { allStages, books, DATE, SOURCES, spawned, warehouse, writeConfig } from '../support/world.ts';

const SHANGHAI_DAY = { from: Date.parse('2026-08-13T16:00:00Z'), to: Date.parse('2026-08-14T16:00:00Z') };
const orders = makeOrders(1000, SHANGHAI_DAY, '50.00');

// What the Lambda runtime does: load the configured handler from the task root, and await it.
const RUNTIME = `
  if (process.versions.node.split('.')[0] !== '24') throw new Error('not Node 24');
  const [file, name] = process.env._HANDLER.split('.');
  require('./' + file)[name](JSON.parse(process.argv[1]), { getRemainingTimeInMillis: () => 900_000 })
    .then((result) => console.log(JSON.stringify(result)), (error) => { console.error(error.message); process.exitCode = 1; });`;

let stack: Awaited<ReturnType<typeof synthesize>>;
let nightlyEvent = '';
beforeAll(async () => {
  const secret = await createSecret(JSON.stringify({ password: SOURCES.mysql.password }));
  await createSecret(JSON.stringify({ PG_PASSWORD: SOURCES.postgres.password }), 'tieout/variables');
  const sources = {
    mysql: { ...SOURCES.mysql, password: `\${secret:${secret}#password}` },
    postgres: { ...SOURCES.postgres, password: '${PG_PASSWORD}' },
    clickhouse: { ...SOURCES.clickhouse, password: `\${secret:${await createSecret(SOURCES.clickhouse.password)}}` },
  };
  const pipelines = {
    gmv: await allStages(orders, [orders, orders.slice(0, 78)], 'SummingMergeTree(amount)'),
    healthy: { business: await books(orders, 'postgres'), aggregate: await warehouse([orders]) },
  };
  const config = writeConfig(undefined, { timezone: 'Asia/Shanghai', sources, pipelines });
  stack = await synthesize(config, { PG_PASSWORD: SOURCES.postgres.password });
  const { Input } = stack.resources('Scheduler::Schedule')[0].Properties.Target;
  nightlyEvent = Input.replace('<aws.scheduler.scheduled-time>', '2026-08-14T18:00:00Z');
});

/** The function's environment is the template's, with moto's bucket and topic where CloudFormation would put its own. */
async function invoke(event, bucketUri, topicArn) {
  const { Handler, Environment } = stack.resources('Lambda::Function')[0].Properties;
  const resolve = (value) =>
    value.Ref?.includes('Pager') ? topicArn : JSON.stringify(value).includes('s3://') ? bucketUri : value;
  const variables = Object.fromEntries(
    Object.entries(Environment.Variables).map(([name, value]) => [name, resolve(value)]),
  );
  const env = { ...variables, _HANDLER: Handler, LAMBDA_TASK_ROOT: stack.bundle };
  return spawned(join(await installNode24(), 'node'), ['--eval', RUNTIME, event], { cwd: stack.bundle, env });
}

test("the synthesized bundle, given the schedule's event, stores yesterday's reports and pages for the bad one", async () => {
  const [bucket, pager] = [await createBucket(), await createPager()];
  const { status, stdout } = await invoke(nightlyEvent, bucket.uri, pager.arn);

  expect(status).toBe(0);
  expect(JSON.parse(stdout.trim().split('\n').at(-1))).toMatchObject([
    { pipeline: 'gmv', date: DATE, verdict: 'fail', paged: true },
    { pipeline: 'healthy', date: DATE, verdict: 'pass', paged: false },
  ]);
  const report = JSON.parse((await bucket.read(`gmv/${DATE}/report.json`)).text);
  expect(Object.values(report.checks).map(({ value }) => value)).toEqual(['0.078', '0.078', '0.078']);
  expect((await bucket.read(`gmv/${DATE}/report.html`)).text).toContain('53,900.00');
  expect(await bucket.keys()).toContain(`gmv/${DATE}/runs/${report.runId}/report.json`);
  expect(await pager.pages()).toMatchObject([
    { Message: expect.stringContaining(`${bucket.uri}/gmv/${DATE}/report.html`) },
  ]);
});

test('no password is in the template or the bundle, and the synthesis says where a variable goes', () => {
  const files = readdirSync(stack.bundle).map((name) => readFileSync(join(stack.bundle, name), 'utf8'));
  expect([stack.text, ...files].filter((text) => text.includes('p@ss/word'))).toEqual([]);
  expect(stack.stderr).toMatch(/create the secret tieout\/variables.*PG_PASSWORD/);
  expect(stack.text).toContain(':secret:tieout/variables-??????');
});

test('if paging fails, the invocation fails, and the reports are stored', async () => {
  const bucket = await createBucket();
  const { status, stderr } = await invoke(nightlyEvent, bucket.uri, 'arn:aws:sns:us-east-1:123456789012:none');
  expect([status, stderr]).toEqual([1, expect.stringMatching(/gmv: The page could not be sent: .*does not exist/)]);
  expect(await bucket.keys()).toEqual(
    expect.arrayContaining([`gmv/${DATE}/report.json`, `healthy/${DATE}/report.json`]),
  );
});

test('if storing fails, the page goes out, and the invocation fails', async () => {
  const pager = await createPager();
  expect((await invoke(nightlyEvent, 's3://no-such-bucket', pager.arn)).status).toBe(1);
  expect(await pager.pages()).toMatchObject([{ Message: expect.stringContaining('could not be stored') }]);
});

test('an invocation by hand may choose the pipeline and the day', async () => {
  const bucket = await createBucket();
  await invoke(JSON.stringify({ pipeline: 'healthy', date: DATE }), bucket.uri, (await createPager()).arn);
  expect((await bucket.keys()).filter((key) => !key.includes('/runs/'))).toEqual([
    `healthy/${DATE}/report.html`,
    `healthy/${DATE}/report.json`,
  ]);
});

test.each([
  ['{"scheduledTime":"<aws.scheduler.scheduled-time>"}', 'scheduledTime: got'],
  ['{"day":"2026-08-14"}', 'the event is not valid'],
])('the event %s is refused, rather than read as now', async (event, message) => {
  const { status, stderr } = await invoke(event, 's3://unused', 'unused');
  expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
});
