import { expect, test } from 'vitest';
import { inserts, KAFKA_STAGES, pipelineWith, reportOf, topic } from '../../../support/evidence.ts';

function check(sent, inserted, { accuracy = 'exact', ...ingestion } = {}) {
  const kafka = topic(sent, { accuracy, ...(accuracy === 'atLeast' && { bounds: { low: sent, high: null } }) });
  const pipeline = pipelineWith({ ...KAFKA_STAGES, thresholds: { ingestion } });
  return reportOf({ pipeline, stages: { kafka, partLog: inserts(inserted) } }).checks.ingestion;
}

test.each([
  [13_912_374, 13_912_522, {}, 'pass'],
  [10_000, 10_010, {}, 'pass'],
  [10_000, 9_989, {}, 'warn'],
  [10_000, 9_900, {}, 'warn'],
  [10_000, 9_899, {}, 'fail'],
  [10_000, 10_500, {}, 'warn'],
  [10_000, 10_501, {}, 'fail'],
  [0, 1, {}, 'fail'],
  [0, 0, {}, 'error'],
  [10_000, 9_999, { short: '0%' }, 'fail'],
  [100, 80, { short: '20%' }, 'warn'],
  [20, 16, { minRows: 5 }, 'warn'],
  [20, 15, { minRows: 5 }, 'fail'],
  [100, 98, { accuracy: 'atLeast' }, 'fail'],
  [100, 100, { accuracy: 'atLeast' }, 'warn'],
  [0, 0, { accuracy: 'atLeast' }, 'warn'],
  [100, 800, { accuracy: 'atLeast' }, 'warn'],
])('%i sent and %i inserted, with %j: %s', (sent, inserted, settings, verdict) => {
  expect(check(sent, inserted, settings).verdict).toBe(verdict);
});

test('the threshold is the one on the side of the value', () => {
  expect(check(100, 90)).toMatchObject({ value: '-0.1', threshold: '0.01' });
  expect(check(100, 110)).toMatchObject({ value: '0.1', threshold: '0.05' });
});
