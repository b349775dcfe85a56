/** Bad arguments or configuration: the run stops before it connects to anything. */
export class ConfigError extends Error {
  override name = 'ConfigError';
}

/** No statement could be sent: the source is down, or refuses the login. Every pipeline on it meets the same fault. */
export class UnreachableError extends Error {
  override name = 'UnreachableError';
}

/** A fault that a second try may not meet. `retriable` is also how kafkajs marks its own. */
export class PassingError extends Error {
  override name = 'PassingError';
  readonly retriable = true;
}

export class OutOfTimeError extends Error {
  override name = 'OutOfTimeError';
  override message = 'the run reached its time limit before this stage was read';
}

type Clue = Error & { code?: unknown; retriable?: unknown };

const NO_ROUTE = /^(ECONNREFUSED|EHOSTUNREACH|EHOSTDOWN|ENETUNREACH|ENETDOWN|EAI_AGAIN|ENOTFOUND)$/;
const BROKEN = /^(ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|ERR_STREAM_PREMATURE_CLOSE)$/;
const TLS_REFUSAL = /CERT|^ERR_(TLS|SSL|OSSL)_|^UNABLE_TO_|^EPROTO$/;
const KAFKA_UNREACHABLE = /^KafkaJS(Connection(Closed)?|SASLAuthentication|RequestTimeout)Error$/;

// Each server's words for "busy", "restarting" and "try again".
const PASSING_CODES = [
  /^(PROTOCOL_CONNECTION_LOST|ER_(CON_COUNT_ERROR|TOO_MANY_USER_CONNECTIONS|USER_LIMIT_REACHED|SERVER_SHUTDOWN))$/,
  /^ER_(LOCK_DEADLOCK|TABLE_DEF_CHANGED|CLIENT_INTERACTION_TIMEOUT|NET_WRITE_INTERRUPTED)$/,
  // PostgreSQL: connection, shut-down, too many connections, and a replica's conflict with recovery.
  /^(0800\d|57P0[123]|53300|40001|40P01)$/,
  // ClickHouse: a replica's connection, too many queries, Keeper, and overload.
  /^(32|202|209|210|279|745|999)$/,
];
const PASSING_MESSAGES = [
  // pg gives these no code.
  /^(Connection terminated|Client has encountered a connection error)/,
  // mysql2 gives every fault in a TLS handshake the same code, and none to a statement sent after a break.
  /^(Client network socket disconnected|(read|write) (ECONNRESET|EPIPE|ETIMEDOUT)|Can't .* in closed state)/,
];

/** An error and all its causes, outermost first. */
function cluesOf(error: unknown): Clue[] {
  if (!(error instanceof Error)) return [];
  return [error, ...[error.cause, ...(error instanceof AggregateError ? error.errors : [])].flatMap(cluesOf)];
}

export function hasCode(error: unknown, pattern: RegExp): boolean {
  return cluesOf(error).some(({ code }) => typeof code === 'string' && pattern.test(code));
}

/** Whether the fault is the whole source's, as opposed to one statement's. */
export function isUnreachable(error: unknown): boolean {
  const named = cluesOf(error).some((clue) => clue instanceof UnreachableError || KAFKA_UNREACHABLE.test(clue.name));
  return named || hasCode(error, NO_ROUTE) || hasCode(error, TLS_REFUSAL);
}

/** Whether another try may succeed. A wrong password, a refused certificate and bad SQL never do. */
export function isPassing(error: unknown): boolean {
  if (hasCode(error, TLS_REFUSAL)) return false;
  // kafkajs marks the end of its own retries as final, whatever their cause.
  const clues = cluesOf(error).filter(({ name }) => name !== 'KafkaJSNumberOfRetriesExceeded');
  const marked = clues.find(({ retriable }) => typeof retriable === 'boolean');
  if (marked) return marked.retriable === true;
  const coded = [NO_ROUTE, BROKEN, ...PASSING_CODES].some((pattern) => hasCode(error, pattern));
  return coded || clues.some(({ message }) => PASSING_MESSAGES.some((pattern) => pattern.test(message)));
}

const LONGEST_MESSAGE = 600;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*-----|$)/gs;

function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node reports a refused connection to a host with several addresses as an AggregateError without a message.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  const cause = error.cause === undefined ? '' : messageOf(error.cause);
  if (!error.message && cause) return cause;
  const message = error.message || error.name;
  return message.includes(cause) ? message : `${message}: ${cause}`;
}

/** One bounded line, fit for a report or a page. */
export function describeError(error: unknown, secrets: string[] = []): string {
  const longestFirst = secrets.filter(Boolean).toSorted((a, b) => b.length - a.length);
  const keyless = messageOf(error).replace(PRIVATE_KEY, '***');
  const redacted = longestFirst.reduce((text, secret) => text.replaceAll(secret, '***'), keyless);
  const line = redacted.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > LONGEST_MESSAGE ? `${line.slice(0, LONGEST_MESSAGE).toWellFormed()}…` : line;
}
