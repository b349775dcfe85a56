import type { Page } from '../core/report.ts';

export type Pager = (page: Page) => Promise<void>;

const PUBLISH_TIMEOUT_MS = 20_000;

async function publish(topicArn: string, { subject, message }: Page): Promise<void> {
  const { PublishCommand, SNSClient } = await import('@aws-sdk/client-sns');
  const client = new SNSClient({ region: topicArn.split(':')[3] });
  try {
    const command = new PublishCommand({ TopicArn: topicArn, Subject: subject, Message: message });
    await client.send(command, { abortSignal: AbortSignal.timeout(PUBLISH_TIMEOUT_MS) });
  } finally {
    client.destroy();
  }
}

/** Without a topic, pages go to standard error. */
export function openPager(topicArn: string | undefined): Pager {
  if (topicArn) return (page) => publish(topicArn, page);
  return async ({ subject, message }) => console.error(`\nPAGE  ${subject}\n${message.replace(/^(?=.)/gm, '      ')}`);
}
