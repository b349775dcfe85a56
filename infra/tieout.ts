import { Annotations, Duration, RemovalPolicy, Stack, TimeZone } from 'aws-cdk-lib';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Architecture, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import { ContextAttribute, Schedule, ScheduleExpression, ScheduleTargetInput } from 'aws-cdk-lib/aws-scheduler';
import { LambdaInvoke } from 'aws-cdk-lib/aws-scheduler-targets';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { readConfigFile } from '../lambda/config-file.ts';
import { parseConfig } from '../lambda/core/config/parse.ts';
import { functionCode } from './bundle.ts';
import { secretArns, VARIABLES_SECRET, variableNames, writtenPasswords } from './secrets.ts';

export interface TieoutProps {
  configFile: string;
}

export class Tieout extends Construct {
  readonly bucket: Bucket;
  readonly topic: Topic;
  readonly function: LambdaFunction;

  constructor(scope: Construct, id: string, { configFile }: TieoutProps) {
    super(scope, id);
    const configText = readConfigFile(configFile);
    const config = parseConfig(configText, configFile, { moreProblems: writtenPasswords });

    this.bucket = new Bucket(this, 'Reports', {
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      encryption: BucketEncryption.S3_MANAGED,
      enforceSSL: true,
      versioned: true,
      removalPolicy: RemovalPolicy.RETAIN,
    });
    this.topic = new Topic(this, 'Pager', { displayName: 'Tieout', enforceSSL: true });

    // A role of our own, since the default one may write to every log group in the account.
    const role = new Role(this, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    const logGroup = new LogGroup(this, 'Logs', { retention: RetentionDays.THREE_MONTHS });
    const allow = (action: string, resources: string[]): void => {
      if (resources.length > 0) role.addToPolicy(new PolicyStatement({ actions: [action], resources }));
    };
    logGroup.grantWrite(role);
    allow('s3:PutObject', [this.bucket.arnForObjects('*')]);
    allow('sns:Publish', [this.topic.topicArn]);
    allow('secretsmanager:GetSecretValue', secretArns(config, Stack.of(this)));

    const variables = variableNames(config);
    if (variables.length > 0) {
      const advice = `Before the first run, create the secret ${VARIABLES_SECRET} as JSON with the fields ${variables.join(', ')}.`;
      Annotations.of(this).addWarningV2('tieout:variables', advice);
    }

    this.function = new LambdaFunction(this, 'Function', {
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      code: functionCode(configText),
      handler: 'index.handler',
      memorySize: 512,
      timeout: Duration.minutes(15),
      role,
      logGroup,
      environment: {
        TIEOUT_REPORTS: `s3://${this.bucket.bucketName}`,
        TIEOUT_PAGER: this.topic.topicArn,
        ...(variables.length > 0 && { TIEOUT_VARIABLES_SECRET: VARIABLES_SECRET }),
      },
    });

    new Schedule(this, 'Schedule', {
      description: `Reconciles yesterday at 02:00 ${config.timezone}`,
      schedule: ScheduleExpression.cron({ minute: '0', hour: '2', timeZone: TimeZone.of(config.timezone) }),
      target: new LambdaInvoke(this.function, {
        input: ScheduleTargetInput.fromObject({ scheduledTime: ContextAttribute.scheduledTime }),
      }),
    });
  }
}
