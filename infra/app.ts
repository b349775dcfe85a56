import { App, CfnOutput, Stack } from 'aws-cdk-lib';
import { ConfigError } from '../lambda/core/errors.ts';
import { Tieout } from './tieout.ts';

const app = new App();
const stack = new Stack(app, 'Tieout', { description: 'Nightly reconciliation of the books, Kafka and ClickHouse' });

try {
  const tieout = new Tieout(stack, 'Nightly', { configFile: app.node.tryGetContext('config') ?? 'tieout.yaml' });
  new CfnOutput(stack, 'ReportsBucket', { value: tieout.bucket.bucketName });
  new CfnOutput(stack, 'PagerTopic', { value: tieout.topic.topicArn });
  new CfnOutput(stack, 'FunctionName', { value: tieout.function.functionName });
} catch (error) {
  if (!(error instanceof ConfigError)) throw error;
  console.error(error.message);
  process.exit(2);
}
