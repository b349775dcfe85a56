import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { Store } from './store.ts';

// A silent S3 must not use up the time that the page needs.
const PUT_TIMEOUT_MS = 15_000;

export function s3Store(uri: string): Store {
  const [bucket, ...prefix] = uri.slice('s3://'.length).split('/').filter(Boolean);
  // An endpoint other than AWS's has no host name for each bucket.
  const forcePathStyle = Boolean(process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL);
  const client = new S3Client({ forcePathStyle, followRegionRedirects: true });
  return {
    root: `s3://${[bucket, ...prefix].join('/')}`,
    async put(key, body): Promise<void> {
      const command = new PutObjectCommand({
        Bucket: bucket,
        Key: [...prefix, key].join('/'),
        Body: body,
        ContentType: key.endsWith('.html') ? 'text/html; charset=utf-8' : 'application/json',
      });
      await client.send(command, { abortSignal: AbortSignal.timeout(PUT_TIMEOUT_MS) });
    },
  };
}
