import { CreateBucketCommand, GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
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
    async read(Key) {
      const { Body, ContentType } = await s3.send(new GetObjectCommand({ Bucket, Key }));
      return { text: await Body.transformToString(), type: ContentType };
    },
  };
}

/** A topic with a queue subscribed to it. */
export async function createPager() {
  const name = uniqueName();
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: name }));
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: name }));
  await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: TopicArn.replace(':sns:', ':sqs:') }));
  return {
    arn: TopicArn,
    async pages() {
      const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
      return Messages.map(({ Body }) => JSON.parse(Body));
    },
  };
}

export async function createSecret(SecretString, Name = `test/${uniqueName()}`) {
  await new SecretsManagerClient(options).send(new CreateSecretCommand({ Name, SecretString }));
  return Name;
}
