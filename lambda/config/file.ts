import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { ConfigError, describeError } from '../model/errors.ts';
import { type Config, parseConfig, type Variables } from './parse.ts';
import { MOST_BYTES, TOO_LARGE } from './yaml.ts';

/** Stops at the limit, so that a dump given by mistake is not loaded. */
function readBytes(path: string): Buffer {
  const bytes = Buffer.allocUnsafe(MOST_BYTES + 1);
  const file = openSync(path, 'r');
  try {
    for (let length = 0; length <= MOST_BYTES; ) {
      const read = readSync(file, bytes, length, bytes.length - length, null);
      if (read === 0) return bytes.subarray(0, length);
      length += read;
    }
    throw new Error(TOO_LARGE);
  } finally {
    closeSync(file);
  }
}

// Windows PowerShell and Notepad can save text as UTF-16.
const ENCODING_BY_MARK: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

function decode(bytes: Buffer): string {
  try {
    // Strict, since a mangled letter in a filter would silently select other rows.
    const text = new TextDecoder(ENCODING_BY_MARK[bytes.toString('hex', 0, 2)], { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // Reported below.
  }
  throw new Error('it is not UTF-8 text; save it as UTF-8');
}

function whereToFind(path: string): string {
  const sibling = ['.yaml', '.yml', '.json'].map((ending) => path.replace(/(\.\w+)?$/, ending)).find(existsSync);
  return sibling ? `did you mean --config ${sibling}?` : 'name another with --config, or write one with tieout init';
}

export function readConfigFile(path: string): string {
  try {
    return decode(readBytes(path));
  } catch (error) {
    const isAbsent = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const reason = isAbsent ? `there is no such file; ${whereToFind(path)}` : describeError(error);
    throw new ConfigError(`the configuration ${path} could not be read: ${reason}`);
  }
}

/** The configuration's own `pager` is checked as it is parsed, so only the variable can be wrong here. */
export function checkTopic(topicArn: string | undefined): void {
  if (!topicArn || /^arn:aws[a-z-]*:sns:[a-z0-9-]+:\d{12}:[\w-]+$/.test(topicArn)) return;
  throw new ConfigError('TIEOUT_PAGER: accepted: the ARN of a standard SNS topic, as arn:aws:sns:REGION:ACCOUNT:NAME');
}

export interface ConfigChoice {
  configFile: string;
  variables: Variables;
  pipeline?: string | undefined;
}

/** The configuration as the environment amends it. */
export function loadConfig(
  { configFile, pipeline, variables }: ConfigChoice,
  text = readConfigFile(configFile),
): Config {
  // Where a secret stands in for the environment, a missing variable shows only once its source is read.
  const config = parseConfig(text, configFile, { pipeline, ...(!variables.TIEOUT_VARIABLES_SECRET && { variables }) });
  checkTopic(variables.TIEOUT_PAGER);
  return {
    ...config,
    reports: variables.TIEOUT_REPORTS || config.reports,
    pager: variables.TIEOUT_PAGER || config.pager,
  };
}
