import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { statusOf } from '../alert/aws-request.ts';
import { PassingError } from '../model/errors.ts';
import { PATIENCE } from './waiting.ts';

function isBusy(error: unknown): boolean {
  const status = statusOf(error) ?? 0;
  return status >= 500 || status === 429 || (error as Error).name === 'ThrottlingException';
}

/** One try: the caller retries, within its deadline. */
export async function fetchSecret(id: string): Promise<string> {
  const client = new SecretsManagerClient({
    maxAttempts: 1,
    ...(id.startsWith('arn:') && { region: id.split(':')[3] }),
  });
  const abortSignal = AbortSignal.timeout(PATIENCE.connect);
  const failure = `the secret ${id} could not be read`;
  try {
    const secret = await client.send(new GetSecretValueCommand({ SecretId: id }), { abortSignal });
    if (secret.SecretString === undefined) throw new Error('it is binary, not text');
    return secret.SecretString;
  } catch (cause) {
    if (abortSignal.aborted) throw new PassingError(`${failure}: no answer within ${PATIENCE.connect / 1000} s`);
    // A parser's message would quote the answer, and so the secret.
    if (cause instanceof SyntaxError) throw new PassingError(`${failure}: the answer is not JSON`);
    throw isBusy(cause) ? new PassingError(failure, { cause }) : new Error(failure, { cause });
  } finally {
    client.destroy();
  }
}
