import {
  AuthorizationErrorException,
  GetTopicAttributesCommand,
  ListSubscriptionsByTopicCommand,
  SNSClient,
} from '@aws-sdk/client-sns';
import { describeError } from '../../model/errors.ts';
import type { Trial } from '../../model/trial.ts';

// SNS has no dry run.
const UNPROVED: Trial = {
  status: 'warn',
  message: 'The right to publish, and delivery, cannot be proved without sending a message.',
  fix: 'tieout test-page',
};

async function hasSubscriber(TopicArn: string, abortSignal: AbortSignal): Promise<boolean> {
  const client = new SNSClient({ region: TopicArn.split(':')[3] });
  try {
    await client.send(new GetTopicAttributesCommand({ TopicArn }), { abortSignal });
    const { Subscriptions = [] } = await client.send(new ListSubscriptionsByTopicCommand({ TopicArn }), {
      abortSignal,
    });
    // One that is not confirmed has no ARN yet.
    return Subscriptions.some(({ SubscriptionArn }) => SubscriptionArn?.startsWith('arn:'));
  } finally {
    client.destroy();
  }
}

export async function examineTopic(topicArn: string, patienceMs: number): Promise<Trial[]> {
  const limit = AbortSignal.timeout(patienceMs);
  try {
    if (await hasSubscriber(topicArn, limit))
      return [{ status: 'ok', message: `${topicArn} exists, and has a confirmed subscriber.` }, UNPROVED];
    const fix = 'Subscribe on-call to it, and confirm the subscription.';
    const message = `${topicArn} has no confirmed subscriber, so a page reaches nobody.`;
    return [{ status: 'warn', message, fix }, UNPROVED];
  } catch (error) {
    if (error instanceof AuthorizationErrorException) {
      const message = `${topicArn} may not be described, which a run does not need, so its subscribers are unknown.`;
      const fix = 'Allow sns:GetTopicAttributes and sns:ListSubscriptionsByTopic.';
      return [{ status: 'warn', message, fix }, UNPROVED];
    }
    const reason = limit.aborted ? `no answer within ${patienceMs / 1000} s` : describeError(error);
    return [{ status: 'fail', message: `${topicArn} cannot be reached: ${reason}` }];
  }
}
