import { expect, test } from 'vitest';
import { undecidedChecks } from '../../../lambda/model/outcome.ts';
import { reconciled } from '../../support/reports.ts';

test.each([
  [{ verdict: 'pass' }, undefined, []],
  [{ verdict: 'warn' }, 'upperBound', []],
  [{ verdict: 'fail' }, 'unknown', []],
  [{ verdict: 'warn' }, 'unknown', ['duplicates']],
  [{ verdict: 'warn', undecided: true }, undefined, ['duplicates']],
  [{ verdict: 'error' }, undefined, ['duplicates']],
  [undefined, undefined, ['duplicates']],
])('duplicates at %j, with erasures that are %s, leaves %j undecided', (duplicates, meaning, undecided) => {
  const { report } = reconciled();
  report.checks.duplicates = duplicates;
  report.stages.raw = { erased: meaning && { meaning } };
  expect(undecidedChecks(report)).toEqual(undecided);
});
