import { ArnFormat, type Stack } from 'aws-cdk-lib';
import type { Config } from '../lambda/core/config/parse.ts';
import { passwordInUrl, placeholdersIn, withoutPlaceholders } from '../lambda/core/config/placeholders.ts';
import type { Problem } from '../lambda/core/config/problems.ts';

/** The deployed function reads each `${VARIABLE}` from the field of that name in this secret. */
export const VARIABLES_SECRET = 'tieout/variables';

/** The configuration ships inside the function's code, which is no place for a password. */
export function writtenPasswords({ sources }: Pick<Config, 'sources'>): Problem[] {
  return Object.entries(sources).flatMap(([name, source]) => {
    if (source.type === 'kafka') return [];
    const inUrl = passwordInUrl(source.url) + (/[?&]password=([^&]*)/.exec(source.url)?.[1] ?? '');
    return Object.entries({ password: source.password ?? '', url: inUrl })
      .filter(([, password]) => withoutPlaceholders(password) !== '')
      .map(([key]) => ({
        path: ['sources', name, key],
        fault: 'holds a password, which would be deployed with the code',
        accepted: '${secret:NAME} or ${secret:NAME#FIELD}, read from Secrets Manager',
      }));
  });
}

export function variableNames({ sources }: Config): string[] {
  return [...new Set(placeholdersIn(sources).flatMap((found) => (found.kind === 'variable' ? [found.name] : [])))];
}

export function secretArns({ sources }: Config, stack: Stack): string[] {
  const ids = new Set(placeholdersIn(sources).map((found) => (found.kind === 'secret' ? found.id : VARIABLES_SECRET)));
  // Secrets Manager ends an ARN with six random characters, which a configured ARN may or may not include.
  return [...ids].flatMap((id) =>
    id.startsWith('arn:')
      ? [id, `${id}-??????`]
      : stack.formatArn({
          service: 'secretsmanager',
          resource: 'secret',
          resourceName: `${id}-??????`,
          arnFormat: ArnFormat.COLON_RESOURCE_NAME,
        }),
  );
}
