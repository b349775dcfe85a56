// Runs that were recorded on real servers, judged again. docs/development.md says how to record more.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reportOf } from '../../support/evidence.ts';

const folder = join(import.meta.dirname, '../../fixtures/evidence');

function findingOf(evidence) {
  const { verdict, checks, diagnosis, causes } = reportOf(evidence);
  const ofChecks = Object.entries(checks).map(
    ([name, check]) => `${name} ${check.undecided ? 'undecided' : check.verdict} ${check.value}`,
  );
  const ids = causes.map(({ id, minor }) => (minor ? `(${id})` : id));
  return [verdict, `hop ${diagnosis?.hop ?? 'none'}`, ids.join(', ') || 'no cause', ...ofChecks].join(' | ');
}

test.each(readdirSync(folder).filter((file) => file.endsWith('.jsonl')))('%s', async (file) => {
  const runs = readFileSync(join(folder, file), 'utf8').trim().split('\n').map(JSON.parse);
  const findings = runs.map(({ name, evidence }) => `${name}\n    ${findingOf(evidence)}\n`);
  await expect([...new Set(findings)].sort().join('')).toMatchFileSnapshot(
    join(folder, file.replace('.jsonl', '.txt')),
  );
});
