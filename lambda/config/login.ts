// How a source is reached: its user and password, TLS and SASL.
import * as z from 'zod';
import { PLACEHOLDER_FORMS, placeholdersIn } from './placeholders.ts';
import { asBoolean, objectTo, oneOf, section, text, writtenAs, yesOrNo } from './values.ts';

export interface Sasl {
  mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512' | 'aws-iam';
  user?: string;
  password?: string;
  region?: string;
}

/** A value with placeholders is tested again once they are filled. */
export function fillable(accepted: string, test: (value: string) => boolean = Boolean): z.ZodString {
  const passes = (value: string): boolean => placeholdersIn(value).length > 0 || test(value);
  return text(`${accepted}; it may hold ${PLACEHOLDER_FORMS}`, passes);
}

export const user: z.ZodOptional<z.ZodString> = fillable('a user name').optional();

export const password: z.ZodOptional<z.ZodString> = z
  .string(`text, or ${PLACEHOLDER_FORMS}; put a password that holds symbols in single quotes`)
  .optional();

const pem = fillable("PEM text, or a file's path").optional();

const tlsSettings = section(
  { ca: pem, cert: pem, key: pem, verify: yesOrNo.prefault(true), serverName: fillable('a host name').optional() },
  'true, false, or ',
).superRefine(({ cert, key }, context) => {
  if (!cert === !key) return;
  const [having, lacking] = cert ? ['cert', 'key'] : ['key', 'cert'];
  objectTo(context, lacking, `is missing, while ${having} is set`, 'a client certificate with its key, or neither');
});

/** `ca`, `cert` and `key` are PEM text or a file's path; `Credentials.resolve` leaves only PEM text. */
export type Tls = z.output<typeof tlsSettings>;

/** Undefined stands for `false`, so that an empty `tls:` is still refused. */
function asSettings(value: unknown): unknown {
  const written = asBoolean(value);
  return written === true ? {} : written === false ? undefined : written;
}

export const tls: z.ZodOptional<z.ZodType<Tls | false>> = z.optional(
  writtenAs(
    z.preprocess(asSettings, tlsSettings.optional()).transform((settings) => settings ?? false),
    { shorthand: yesOrNo },
  ),
);

export const sasl: z.ZodOptional<z.ZodType<Sasl>> = section({
  mechanism: oneOf('plain', 'scram-sha-256', 'scram-sha-512', 'aws-iam'),
  user,
  username: user,
  password,
  region: fillable('an AWS region, such as eu-west-1', (value) => /^[a-z]+(-[a-z]+)+-\d+$/.test(value)).optional(),
})
  .transform(({ username, ...written }, context): Sasl => {
    if (username && written.user) objectTo(context, 'username', 'stands beside user', 'one of the two');
    const settings = { ...written, ...(username && { user: username }) };
    const { mechanism, region } = settings;
    for (const key of ['user', 'password'] as const) {
      if (mechanism === 'aws-iam' && settings[key] !== undefined)
        objectTo(context, key, 'is not used by aws-iam, which signs with the AWS role', `no ${key}`);
      if (mechanism !== 'aws-iam' && settings[key] === undefined)
        objectTo(context, key, 'is missing', `a user and a password, which ${mechanism} needs`);
    }
    if (region && mechanism !== 'aws-iam') objectTo(context, 'region', 'is used only by aws-iam', 'no region');
    return settings;
  })
  .optional();
