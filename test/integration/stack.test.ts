import { expect, test } from 'vitest';
import { synthesize } from '../support/stack.ts';
import { writeConfig } from '../support/world.ts';

const stack = await synthesize();

test('the schedule fires at 02:00 in the configured zone, and passes its own time', () => {
  expect(stack.resources('Scheduler::Schedule')).toMatchObject([
    {
      Properties: {
        ScheduleExpression: 'cron(0 2 * * ? *)',
        ScheduleExpressionTimezone: 'Asia/Shanghai',
        FlexibleTimeWindow: { Mode: 'OFF' },
        State: 'ENABLED',
        Target: { Input: '{"scheduledTime":"<aws.scheduler.scheduled-time>"}' },
      },
    },
  ]);
});

test('there is one function, on Node 24', () => {
  expect(stack.resources('Lambda::Function')).toMatchObject([{ Properties: { Runtime: 'nodejs24.x', Timeout: 900 } }]);
});

test('the bucket is private, encrypted, versioned and retained', () => {
  const blocked = {
    BlockPublicAcls: true,
    BlockPublicPolicy: true,
    IgnorePublicAcls: true,
    RestrictPublicBuckets: true,
  };
  expect(stack.resources('S3::Bucket')).toMatchObject([
    {
      DeletionPolicy: 'Retain',
      UpdateReplacePolicy: 'Retain',
      Properties: {
        PublicAccessBlockConfiguration: blocked,
        BucketEncryption: {
          ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' } }],
        },
        VersioningConfiguration: { Status: 'Enabled' },
      },
    },
  ]);
});

test('the roles hold only the actions that are used, each on named resources', () => {
  const statements = stack.resources('IAM::Policy').flatMap(({ Properties }) => Properties.PolicyDocument.Statement);
  expect(statements.flatMap(({ Action }) => Action).sort()).toEqual([
    'lambda:InvokeFunction',
    'logs:CreateLogStream',
    'logs:PutLogEvents',
    's3:PutObject',
    'secretsmanager:GetSecretValue',
    'sns:Publish',
  ]);
  expect(statements.flatMap(({ Resource }) => Resource)).not.toContain('*');
  expect(stack.text.match(/:secret:[^"]+/g)).toEqual([':secret:prod/mysql-??????', ':secret:prod/clickhouse-??????']);
  expect(stack.text).not.toContain('ManagedPolicyArns');
});

const raw = { source: 'clickhouse', table: 'gmv', time: 'at', key: 'id' };

test('a written password stops the synthesis, even in a source that nothing reads, and is not repeated', async () => {
  const sources = { spare: { type: 'postgres', url: 'postgres://me@server:p%40ss@127.0.0.1/shop' } };
  const { message } = await synthesize(writeConfig({ raw }, { sources })).catch((error) => error);
  expect(message).toContain('sources.clickhouse.password: holds a password');
  expect(message).toContain('sources.spare.url: holds a password');
  expect(message).not.toMatch(/p(@|%40)ss/);
});

test('a wrong config stops the synthesis', async () => {
  await expect(synthesize(writeConfig({ raw }, { timezone: 'Mars/Olympus' }))).rejects.toThrow(
    /line \d+: timezone: got "Mars/,
  );
});
