import kafkajs from 'kafkajs';
import { expect, test } from 'vitest';
import { examineKafka } from '../../lambda/sources/kafka/examine.ts';
import { toMessage, withAdmin } from '../../local/seed/kafka.ts';
import { localCertificates } from '../../local/servers/certificates.ts';
import { KAFKA_PASSWORD } from '../../local/servers/kafka-security.ts';
import { commit, inserted, ordersOn, topicWith } from '../support/topics.ts';
import { kafka, reconcile, SOURCES, servers, uniqueName } from '../support/world.ts';

const { ca, otherCa, clientCert, clientKey } = await localCertificates();
const partLog = await inserted(20);

/** `recon` gets the rights named, and no others; with these it could not join a group or commit. */
async function topicGranting(onTopic, onGroup, settings) {
  const stage = { ...(await topicWith(ordersOn(0, 20).map(toMessage), { settings })), group: uniqueName() };
  await commit(stage);
  const { AclResourceTypes: types, AclOperationTypes: operations, AclPermissionTypes, ResourcePatternTypes } = kafkajs;
  const allow = (resourceType, resourceName) => (operation) => ({
    resourceType,
    resourceName,
    resourcePatternType: ResourcePatternTypes.LITERAL,
    principal: 'User:recon',
    host: '*',
    operation: operations[operation],
    permissionType: AclPermissionTypes.ALLOW,
  });
  const acl = [...onTopic.map(allow(types.TOPIC, stage.topics[0])), ...onGroup.map(allow(types.GROUP, stage.group))];
  await withAdmin(kafka, (admin) => admin.createAcls({ acl }));
  return stage;
}

const granted = await topicGranting(['READ', 'DESCRIBE_CONFIGS'], ['DESCRIBE']);
const describeOnly = await topicGranting(['DESCRIBE'], []);
const shortLived = await topicGranting(['READ', 'DESCRIBE_CONFIGS'], ['DESCRIBE'], { 'retention.ms': '7200000' });

const on = (listener, settings) => ({ type: 'kafka', brokers: [servers.kafka[listener]], ...settings });
const login = (mechanism, password = KAFKA_PASSWORD) =>
  on('sasl', { tls: { ca }, sasl: { mechanism, user: 'recon', password } });
const iam = (region) => on('sasl', { tls: { ca }, sasl: { mechanism: 'aws-iam', region } });
const through = (source, stage = granted) => reconcile({ kafka: stage, partLog }, { sources: { kafka: source } });

test.each([
  ['TLS with a private CA', on('tls', { tls: { ca } })],
  ['TLS that is told not to verify', on('tls', { tls: { verify: false } })],
  ['mTLS', on('mtls', { tls: { ca, cert: clientCert, key: clientKey } })],
  ['SASL PLAIN', login('plain')],
  ['SCRAM-SHA-256', login('scram-sha-256')],
  ['SCRAM-SHA-512', login('scram-sha-512')],
  ["MSK IAM's signed token", iam('us-east-1')],
])('%s reads offsets, messages and lag with the documented rights', async (_, source) => {
  expect(await through(source)).toMatchObject({ verdict: 'pass', stages: { kafka: { rows: 20, method: 'probe' } } });
});

test.each([
  ['an unknown authority', on('tls', { tls: { ca: otherCa } }), /certificate/],
  ["the system's authorities", on('tls', { tls: true }), /certificate/],
  ['another host name', on('tls', { tls: { ca, serverName: 'other.test' } }), /other\.test/],
  ['no client certificate', on('mtls', { tls: { ca } }), /certificate|closed/i],
  ['plaintext on a TLS port', on('tls'), /tls/],
  ['a wrong PLAIN password', login('plain', 'wr0ng-s3cret'), /authentication failed/i],
  ['a wrong SCRAM password', login('scram-sha-512', 'wr0ng-s3cret'), /authentication failed/i],
  ['a token for another region', iam('eu-west-1'), /auth/i],
])('%s is an error that says so', async (_, source, reason) => {
  const report = await through(source);
  expect(report).toMatchObject({
    verdict: 'error',
    errors: [{ stage: 'kafka', message: expect.stringMatching(reason) }],
  });
  expect(JSON.stringify(report)).not.toContain('wr0ng-s3cret');
});

test('without the right to read, only countFrom: offsets passes', async () => {
  const stage = { ...describeOnly, group: undefined };
  expect((await through(login('plain'), stage)).checks.ingestion).toMatchObject({
    verdict: 'warn',
    summary: expect.stringContaining('grant Read'),
  });
  expect((await through(login('plain'), { ...stage, countFrom: 'offsets' })).verdict).toBe('pass');
});

test('the doctor names each missing right, and retention that is too short', async () => {
  const examine = async (source, stage) =>
    (await examineKafka(source, stage, new AbortController().signal)).filter(({ status }) => status !== 'ok');
  const recon = { ...login('plain'), tls: { verify: false } };
  expect(await examine(recon, granted)).toEqual([]);
  expect((await examine(recon, describeOnly)).map(({ fix }) => fix.split('User:recon ')[1])).toEqual([
    `--operation Read --topic ${describeOnly.topics[0]}`,
    `--operation DescribeConfigs --topic ${describeOnly.topics[0]}`,
    `--operation Describe --group ${describeOnly.group}`,
  ]);
  expect(await examine(SOURCES.kafka, { ...shortLived, topics: [...shortLived.topics, uniqueName()] })).toMatchObject([
    { status: 'warn', message: expect.stringContaining('for 2 hours') },
    { status: 'fail', message: expect.stringContaining('does not exist') },
  ]);
});
