import {
  CreateBucketCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { CreateTopicCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { servers, uniqueName } from './world.ts';

const options = {
  endpoint: servers.moto.endpoint,
  region: 'us-east-1',
  credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
};
const s3 = new S3Client({ ...options, forcePathStyle: true });
const sns = new SNSClient(options);
const sqs = new SQSClient(options);

export async function createBucket() {
  const Bucket = uniqueName().replace('_', '-');
  await s3.send(new CreateBucketCommand({ Bucket }));
  return {
    uri: `s3://${Bucket}`,
    keys: async () => ((await s3.send(new ListObjectsV2Command({ Bucket }))).Contents ?? []).map(({ Key }) => Key),
    write: (Key, Body) => s3.send(new PutObjectCommand({ Bucket, Key, Body })),
    async read(Key) {
      const { Body, ContentType } = await s3.send(new GetObjectCommand({ Bucket, Key }));
      return { text: await Body.transformToString(), type: ContentType };
    },
  };
}

/** A topic with a queue subscribed to it. */
export async function createPager() {
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: uniqueName() }));
  return { arn: TopicArn, pages: await subscribe(TopicArn) };
}

/** Returns a function that gives the pages since its last call: SNS's envelope, with `Message` parsed as `json`. */
export async function subscribe(TopicArn, filter) {
  const name = uniqueName();
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: name }));
  const Endpoint = TopicArn.replace(':sns:', ':sqs:').replace(/[^:]+$/, name);
  const Attributes = filter && { FilterPolicy: JSON.stringify(filter) };
  await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint, Attributes }));
  return async function pages() {
    const receive = new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, VisibilityTimeout: 3600 });
    const { Messages = [] } = await sqs.send(receive);
    const envelopes = Messages.map(({ Body }) => JSON.parse(Body));
    const received = envelopes.map((envelope) => ({ ...envelope, json: JSON.parse(envelope.Message) }));
    return received.length < 10 ? received : [...received, ...(await pages())];
  };
}

export async function createSecret(SecretString, Name = `test/${uniqueName()}`) {
  const secrets = new SecretsManagerClient(options);
  // Under `npm run servers`, one with a fixed name is left from the run before.
  await secrets.send(new CreateSecretCommand({ Name, SecretString })).catch((error) => {
    if (error.name !== 'ResourceExistsException') throw error;
    return secrets.send(new PutSecretValueCommand({ SecretId: Name, SecretString }));
  });
  return Name;
}
