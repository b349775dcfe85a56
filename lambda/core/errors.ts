/** Bad arguments or configuration: the run stops before it connects to anything. */
export class ConfigError extends Error {
  override name = 'ConfigError';
}

const LONGEST_MESSAGE = 600;

function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node reports a refused connection to a host with several addresses as an AggregateError without a message.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  const cause = error.cause === undefined ? '' : messageOf(error.cause);
  const message = error.message || error.name;
  return message.includes(cause) ? message : `${message}: ${cause}`;
}

/** One bounded line, fit for a report or a page. */
export function describeError(error: unknown, secrets: string[] = []): string {
  const longestFirst = secrets.filter(Boolean).toSorted((a, b) => b.length - a.length);
  const redacted = longestFirst.reduce((text, secret) => text.replaceAll(secret, '***'), messageOf(error));
  const line = redacted.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > LONGEST_MESSAGE ? `${line.slice(0, LONGEST_MESSAGE).toWellFormed()}…` : line;
}
