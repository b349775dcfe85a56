// With RECORD_EVIDENCE set to a folder, the tests on real servers leave there the evidence of each run that they make.
import { appendFileSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';

const runsOf = new Map();

export function record(evidence) {
  const folder = process.env.RECORD_EVIDENCE;
  const { testPath, currentTestName } = expect.getState();
  if (!folder || !currentTestName) return;
  const file = join(folder, `${basename(testPath, '.test.ts')}.jsonl`);
  const run = (runsOf.get(file + currentTestName) ?? 0) + 1;
  runsOf.set(file + currentTestName, run);
  const withoutStatements = (key, value) => (key === 'statements' ? [] : key === 'script' ? '' : value);
  mkdirSync(folder, { recursive: true });
  appendFileSync(file, `${JSON.stringify({ name: `${currentTestName} #${run}`, evidence }, withoutStatements)}\n`);
}
