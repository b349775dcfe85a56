import { unescape as unescapeUrl } from 'node:querystring';
import type { Variables } from '../../config/parse.ts';
import { passwordInUrl, withoutPlaceholders } from '../../config/placeholders.ts';
import { type Source, sourceSchema } from '../../config/sources.ts';
import { ConfigError } from '../../model/errors.ts';

export interface Connection {
  /** As it will be written, with a placeholder for its password. */
  source: Source;
  /** A password that was given in the URL, under the name of the variable that must hold it from now on. */
  variables: Variables;
}

const TYPES: Record<string, Source['type']> = {
  mysql: 'mysql',
  postgres: 'postgres',
  postgresql: 'postgres',
  http: 'clickhouse',
  https: 'clickhouse',
};

const FORMS = {
  business: 'mysql://user@host:3306/database, postgres://user@host:5432/database, or an http(s):// URL of ClickHouse',
  warehouse: "ClickHouse's http://user@host:8123/database or https://user@host:8443/database",
};

const PASSWORD_PARAMETER = /(?<=[?&])password=([^&]*)&?/;

function takePassword(typed: string): { url: string; password: string } {
  const inParameter = PASSWORD_PARAMETER.exec(typed)?.[1];
  const rest = typed.replace(PASSWORD_PARAMETER, '').replace(/[?&]$/, '');
  // After a port and a path, an "@" is in a parameter, as in ?user=me@server.
  const inLogin = passwordInUrl(rest).replace(/^\d+\/\w*\?\w+=.*/, '');
  return { url: rest.replace(`:${inLogin}@`, '@'), password: inParameter ?? inLogin };
}

/** Several sources of one flag share its variable, but for a password that is given in a URL: that gets `own`'s. */
export function toConnection(
  name: keyof typeof FORMS,
  typed: string,
  environment: Variables,
  own: string = name,
): Connection {
  const { url, password } = takePassword(typed.trim().replace(/^jdbc:/i, ''));
  const isLiteral = withoutPlaceholders(password) !== '';
  const variable = `${(isLiteral ? own : name).toUpperCase()}_PASSWORD`;
  const needsVariable = isLiteral || (password === '' && environment[variable] !== undefined);
  const placeholder = needsVariable ? `\${${variable}}` : password;

  const type = TYPES[url.split(':')[0]?.toLowerCase() ?? ''];
  const { data: source } = sourceSchema.safeParse({ type, url, ...(placeholder && { password: placeholder }) });
  // The URL is not quoted, since a part of a password may be left in it.
  if (!source || /[?&]\w*password=/i.test(url) || (name === 'warehouse' && type !== 'clickhouse'))
    throw new ConfigError(`--${name} is not valid; accepted: ${FORMS[name]}, with the password in ${variable}`);
  return { source, variables: isLiteral ? { [variable]: unescapeUrl(password) } : {} };
}
