import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { type ConnectionOptions, checkServerIdentity } from 'node:tls';
import type { Tls } from '../config/sources.ts';

type PemSetting = 'ca' | 'cert' | 'key';

function readPem(setting: PemSetting, value: string | undefined, folder: string): string | undefined {
  if (value === undefined) return undefined;
  // A variable often holds its line breaks as \n.
  if (value.includes('-----BEGIN')) return value.replaceAll('\\n', '\n');
  try {
    return readFileSync(resolve(folder, value), 'utf8');
  } catch (error) {
    // What is not a path may be a key that has lost its first line.
    const shown = /^.{1,200}\.\w{2,4}$/.test(value) ? ` ${resolve(folder, value)}` : '';
    throw new Error(
      `tls.${setting} is not PEM text, and the file${shown} cannot be read (${(error as NodeJS.ErrnoException).code})`,
    );
  }
}

function parsed<Result>(parse: () => Result, problem: string): Result {
  try {
    return parse();
  } catch {
    throw new Error(problem);
  }
}

/** Leaves only PEM text, and checks it: Node ignores a `ca` that it cannot parse, and a `cert` without its `key`. */
export function loadTls(tls: Tls, folder: string): Tls {
  const [ca, cert, key] = (['ca', 'cert', 'key'] as const).map((setting) => readPem(setting, tls[setting], folder));
  if (ca !== undefined) parsed(() => new X509Certificate(ca), 'tls.ca holds no PEM certificate');
  if ((cert === undefined) !== (key === undefined)) throw new Error('tls.cert and tls.key go together: set both');
  if (cert !== undefined && key !== undefined) {
    const certificate = parsed(() => new X509Certificate(cert), 'tls.cert holds no PEM certificate');
    const privateKey = parsed(() => createPrivateKey(key), 'tls.key holds no PEM private key without a passphrase');
    if (!certificate.checkPrivateKey(privateKey)) throw new Error('tls.key is not the key of tls.cert');
  }
  return { ...tls, ca, cert, key };
}

export function tlsOptions({ ca, cert, key, verify, serverName }: Tls): ConnectionOptions {
  const options: ConnectionOptions = { ca, cert, key, rejectUnauthorized: verify };
  if (!serverName) return options;
  return {
    ...options,
    // The handshake may not name an address.
    ...(!isIP(serverName) && { servername: serverName }),
    // Some drivers put the URL's host in place of `servername`.
    checkServerIdentity: (_, certificate) => checkServerIdentity(serverName, certificate),
  };
}
