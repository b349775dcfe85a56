// With RECORD_EVIDENCE set to a folder, the tests on real servers leave there the evidence of each run that they make.
import { appendFileSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';

export function record(evidence) {
  const folder = process.env.RECORD_EVIDENCE;
  const { testPath, currentTestName } = expect.getState();
  if (!folder || !currentTestName) return;
  const file = join(folder, `${basename(testPath, '.test.ts')}.jsonl`);
  const withoutStatements = (key, value) => (key === 'statements' ? [] : key === 'script' ? '' : value);
  mkdirSync(folder, { recursive: true });
  appendFileSync(file, `${JSON.stringify({ name: currentTestName, evidence }, withoutStatements)}\n`);
}
