// Reads a server's refusal, and writes the statement that would lift it.
import { nameParts } from '../sources/sql/names.ts';

export interface Grantee {
  /** The user, as a GRANT names it. */
  account: string;
  /** The one in the URL. */
  database: string;
}

type Grant = (failure: string, grantee: Grantee, configured: string[]) => string | undefined;

const backticked = (name: string): string => `\`${name.replaceAll('`', '``')}\``;
export const doubleQuoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A server names a table without its schema, and may refuse another than the configured one, which a query reads. */
const qualified = (refused: string, configured: string[]): string[] =>
  configured.at(-1) === refused ? configured : [refused];

const mysqlGrant: Grant = (failure, { account, database }, configured) => {
  const [, atLogin, closed] = /Access denied for user ('.*'@'.*') to database '(.*)'/.exec(failure) ?? [];
  if (closed) return `GRANT SELECT ON ${backticked(closed)}.* TO ${atLogin};`;
  // MariaDB names the table with its database.
  const [, inFull] = /SELECT command denied to user .* table (`.+`\.`.+`)/.exec(failure) ?? [];
  if (inFull) return `GRANT SELECT ON ${inFull} TO ${account};`;
  const [, table] = /SELECT command denied to user .* table '(.*)'/.exec(failure) ?? [];
  if (!table) return undefined;
  const name = [database, ...qualified(table, configured)].filter(Boolean).slice(-2).map(backticked);
  return `GRANT SELECT ON ${name.join('.')} TO ${account};`;
};

const postgresGrant: Grant = (failure, { account, database }, configured) => {
  const [, kind, name] = /permission denied for (database|schema|(?:\w+ )?(?:table|view)) (.+)/.exec(failure) ?? [];
  if (!name) return undefined;
  if (kind === 'database') return `GRANT CONNECT ON DATABASE ${doubleQuoted(database)} TO ${account};`;
  const select = (parts: string[]): string => `GRANT SELECT ON ${parts.map(doubleQuoted).join('.')} TO ${account};`;
  if (kind !== 'schema') return select(qualified(name, configured));
  const usage = `GRANT USAGE ON SCHEMA ${doubleQuoted(name)} TO ${account};`;
  return configured.at(-2) === name ? `${usage} ${select(configured)}` : usage;
};

const clickHouseGrant: Grant = (failure, { account }) => {
  const [, right, object] =
    /necessary to have (?:the )?grant ([A-Z ,]+).*? (?:ON|on) (.+?)\.(?: |$)/.exec(failure) ?? [];
  // An older server asks for two rights to read a cluster, and names one at a time.
  if (/^(REMOTE|CREATE TEMPORARY TABLE)/.test(right ?? ''))
    return `GRANT REMOTE, CREATE TEMPORARY TABLE ON *.* TO ${account};`;
  return right && `GRANT ${right.startsWith('SHOW') ? 'SELECT' : right.trim()} ON ${object} TO ${account};`;
};

/** In MySQL or ClickHouse. */
export const grantOnDatabase = (name: string, { account }: Grantee): string =>
  `GRANT SELECT ON ${backticked(name)}.* TO ${account};`;

/** `table` is the one that was configured, if any. */
export function missingGrant(failure: string, grantee: Grantee, table = ''): string | undefined {
  const grants = [mysqlGrant, postgresGrant, clickHouseGrant];
  return grants.map((grant) => grant(failure, grantee, nameParts(table))).find(Boolean);
}
