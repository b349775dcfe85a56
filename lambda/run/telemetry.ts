// The Lambda's logs and metrics. Metrics are lines of the log too, so they need no right and no endpoint.
import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import Big from 'big.js';
import type { Looked, Outcome } from '../model/outcome.ts';
import { checksOf, needsPage, verdictRank, worstVerdict } from '../model/report.ts';
import { ageOf } from '../model/window.ts';

const CHECK_METRICS = { deviation: 'Deviation', duplicates: 'Duplicates', ingestion: 'Ingestion' } as const;
const LEVELS = { pass: 'info', warn: 'warn', error: 'error', fail: 'error' } as const;

export interface Telemetry {
  logger: Logger;
  reconciled(outcome: Outcome): void;
  lookedBack(looks: Looked[]): void;
  ended(outcomes: Outcome[]): void;
}

/** CloudWatch takes only ASCII as a dimension's value. */
const asDimension = (name: string): string => name.toWellFormed().replace(/[^ -~]+/g, encodeURIComponent);

export function openTelemetry(requestId: string | undefined): Telemetry {
  const serviceName = process.env.POWERTOOLS_SERVICE_NAME || 'tieout';
  const logger = new Logger({ serviceName, persistentKeys: { function_request_id: requestId } });
  const metrics = (): Metrics => new Metrics({ namespace: 'Tieout', serviceName });

  function measurePipeline({ report, seconds }: Outcome): void {
    const line = metrics();
    line.addDimension('pipeline', asDimension(report.pipeline));
    line.addMetric('Verdict', MetricUnit.NoUnit, verdictRank(report.verdict));
    line.addMetric('Duration', MetricUnit.Seconds, seconds);
    for (const [name, { value }] of checksOf(report)) {
      if (value !== null) line.addMetric(CHECK_METRICS[name], MetricUnit.Percent, Big(value).times(100).toNumber());
    }
    line.publishStoredMetrics();
  }

  return {
    logger,
    reconciled({ report, reason, location, inconclusive, seconds }): void {
      const { pipeline, date, verdict, runId, diagnosis, causes, errors } = report;
      logger[LEVELS[verdict]]('reconciled', {
        pipeline,
        date,
        verdict,
        reason,
        runId,
        checks: Object.fromEntries(checksOf(report).map(([name, { verdict, value }]) => [name, { verdict, value }])),
        hop: diagnosis?.hop,
        causes: causes.map(({ id }) => id),
        errors,
        location,
        inconclusive,
        seconds,
      });
    },
    lookedBack(looks): void {
      for (const looked of looks) {
        const { moved, unread, expired } = looked;
        if (moved.length + unread.length + expired.length === 0) continue;
        logger[unread.length > 0 ? 'warn' : 'info']('looked back', { ...looked });
      }
    },
    ended(outcomes): void {
      const failures = [...new Set(outcomes.flatMap((outcome) => outcome.failures))];
      const paged = outcomes.filter((outcome) => outcome.paged).length;
      const lastNights = outcomes.filter(({ reason }) => reason === 'lastNight');
      const stillOpen = outcomes
        .filter(({ reason, report }) => reason === 'recheck' && needsPage(report.verdict))
        .map(({ report: { pipeline, date, verdict } }) => {
          return { pipeline, date, verdict, ageDays: ageOf(date as string, lastNights[0]?.report.date as string) };
        });
      const inconclusive = outcomes.filter((outcome) => outcome.inconclusive).length;
      const level = failures.length > 0 ? 'error' : 'info';
      logger[level]('ended', { reports: outcomes.length, inconclusive, paged, stillOpen, failures });

      // A backfill would be drawn as tonight's figure, and would hide a missed night from the alarm.
      if (lastNights.length === 0) return;
      lastNights.forEach(measurePipeline);
      const line = metrics();
      const worst = worstVerdict(lastNights.map(({ report }) => report.verdict));
      line.addMetric('Verdict', MetricUnit.NoUnit, verdictRank(worst));
      if (failures.length === 0) line.addMetric('RunCompleted', MetricUnit.Count, 1);
      line.publishStoredMetrics();
    },
  };
}
