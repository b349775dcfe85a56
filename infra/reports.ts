import { Annotations, Duration, RemovalPolicy, Resource, Validations } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { BlockPublicAccess, Bucket, BucketEncryption, type IBucket, type LifecycleRule } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import type { Config } from '../lambda/config/parse.ts';
import type { TieoutProps } from './props.ts';

export interface Reports {
  bucket: IBucket;
  /** Empty, or ending in a slash. */
  prefix: string;
  key: IKey | undefined;
}

const UNDO_PERIOD = Duration.days(30);

/** A lifecycle filter cannot exclude anything, so each pipeline's folder is named, which spares index.html and the state. */
function lifecycleRules(prefix: string, { pipelines }: Config, retention: Duration | undefined): LifecycleRule[] {
  const oldVersions = { noncurrentVersionExpiration: UNDO_PERIOD, expiredObjectDeleteMarker: true };
  // A map's steps hand over through a plan, which nothing reads once they have ended.
  const plans = { prefix: `${prefix}.tieout/plans/`, expiration: UNDO_PERIOD };
  if (!retention) return [{ prefix: `${prefix}.tieout/`, ...oldVersions }, plans];
  return [oldVersions, plans, ...pipelines.map(({ name }) => ({ prefix: `${prefix}${name}/`, expiration: retention }))];
}

function createBucket(scope: Construct, key: IKey | undefined, rules: LifecycleRule[]): Bucket {
  const bucket = new Bucket(scope, 'Reports', {
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    ...(key ? { encryptionKey: key, bucketKeyEnabled: true } : { encryption: BucketEncryption.S3_MANAGED }),
    enforceSSL: true,
    versioned: true,
    removalPolicy: RemovalPolicy.RETAIN,
    lifecycleRules: rules,
  });
  Validations.of(bucket).acknowledge({
    id: 'AwsSolutions-S1',
    reason: "Access logs need the organisation's own log bucket; where they are required, pass a bucket that has them.",
  });
  return bucket;
}

export function grantReading({ bucket, prefix, key }: Reports, grantee: IGrantable): void {
  const allow = (action: string, arn: string): Grant =>
    Grant.addToPrincipalOrResource({ grantee, actions: [action], resourceArns: [arn], resource: bucket });
  allow('s3:GetObject', bucket.arnForObjects(`${prefix}*`));
  // Without a right to list the whole bucket, S3 answers 403 for a key that is merely missing.
  allow('s3:ListBucket', bucket.bucketArn);
  key?.grant(grantee, 'kms:Decrypt');
}

export function grantWriting({ bucket, prefix, key }: Reports, grantee: IGrantable): void {
  const resourceArns = [bucket.arnForObjects(`${prefix}*`)];
  Grant.addToPrincipalOrResource({ grantee, actions: ['s3:PutObject'], resourceArns, resource: bucket });
  key?.grant(grantee, 'kms:GenerateDataKey');
}

/** A principal known only by its ARN has no policy here, and neither has an imported resource. */
function warnOfLostGrants(scope: Construct, { bucket, key }: Reports, readers: IGrantable[]): void {
  if (readers.every(({ grantPrincipal }) => Construct.isConstruct(grantPrincipal))) return;
  const needs = [
    !Resource.isOwnedResource(bucket) && 's3:GetObject and s3:ListBucket on the bucket',
    key && !Resource.isOwnedResource(key) && 'kms:Decrypt on the key',
  ].filter(Boolean);
  if (needs.length === 0) return;
  const advice = `This stack cannot change the policies of a reader. Grant it ${needs.join(', and ')} yourself.`;
  Annotations.of(scope).addWarningV2('tieout:readers', advice);
}

export function createReports(scope: Construct, props: TieoutProps, config: Config): Reports {
  const prefix = (props.prefix ?? '')
    .split('/')
    .flatMap((folder) => (folder ? `${folder}/` : []))
    .join('');
  const bucket = props.bucket ?? createBucket(scope, props.key, lifecycleRules(prefix, config, props.retention));
  const reports = { bucket, prefix, key: bucket.encryptionKey ?? props.key };
  for (const reader of props.readers ?? []) grantReading(reports, reader);
  warnOfLostGrants(scope, reports, props.readers ?? []);
  return reports;
}
