import { readFileSync } from 'node:fs';
import { ConfigError, describeError } from './core/errors.ts';

function decode(bytes: Buffer): string {
  // Windows PowerShell saves text as UTF-16.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    // Strict, since a mangled letter in a filter would silently select other rows.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text; save it as UTF-8');
  }
}

export function readConfigFile(path: string): string {
  try {
    return decode(readFileSync(path));
  } catch (error) {
    throw new ConfigError(`the configuration ${path} could not be read: ${describeError(error)}`);
  }
}
