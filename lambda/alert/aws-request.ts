import pRetry from 'p-retry';
import pTimeout from 'p-timeout';

interface AwsError extends Error {
  $metadata?: { httpStatusCode?: number; clockSkewCorrected?: boolean };
}

export const statusOf = (error: unknown): number | undefined => (error as AwsError).$metadata?.httpStatusCode;

/** Whether asking again may help: no whole answer came, or the service was busy, or a write met another. */
export function isWorthRetrying(error: AwsError): boolean {
  if (error.name === 'CredentialsProviderError') return false;
  const status = statusOf(error) ?? 0;
  const refused = status >= 300 && status < 500 && ![408, 409, 429].includes(status);
  // On a machine whose clock is off, the SDK marks every refusal as corrected, a missing key included.
  const wasSignedLate =
    error.$metadata?.clockSkewCorrected === true && /Skewed|Expired|Future|Signature/.test(error.name);
  return !refused || /Throttl|RequestTimeout/.test(error.name) || wasSignedLate;
}

/** The SDK's own time-outs cover neither the search for credentials nor the reading of a body. */
function sendOnce<Result>(limitMs: number, send: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const limit = new AbortController();
  const fallback = (): never => {
    limit.abort();
    throw new Error(`no answer within ${(limitMs / 1000).toFixed(1)} s`);
  };
  return pTimeout(send(limit.signal), { milliseconds: Math.max(1, limitMs), fallback });
}

/** Sends a request to AWS up to four times, with back-off, and gives up at `deadline` (epoch milliseconds). */
export async function persist<Result>(
  { deadline, attemptMs }: { deadline: number; attemptMs: number },
  send: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const left = (): number => Math.max(0, deadline - Date.now());
  if (left() === 0) throw new Error('the run reached its time limit');
  return pRetry(() => sendOnce(Math.min(attemptMs, left()), send), {
    retries: 3,
    minTimeout: 100,
    factor: 3,
    randomize: true,
    maxRetryTime: left(),
    shouldRetry: ({ error }) => isWorthRetrying(error),
  });
}
