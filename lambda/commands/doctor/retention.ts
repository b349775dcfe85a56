// Whether ClickHouse's logs reach back far enough.
import { RECHECK_DAYS } from '../../alert/ledger.ts';
import type { ClickHouseSource } from '../../config/sources.ts';
import { counted } from '../../model/figures.ts';
import { type Pipeline, sourcesOf } from '../../model/pipeline.ts';
import type { Trial } from '../../model/trial.ts';
import { isoInstant } from '../../model/window.ts';
import { COPIED_LOGS, openLastingLogs } from '../../sources/clickhouse/system/copy.ts';
import { LOG_NAMES, type LogName, type Logs } from '../../sources/clickhouse/system/logs.ts';
import { type Retention, readRetention } from '../../sources/clickhouse/system/retention.ts';
import { findStorage } from '../../sources/clickhouse/system/storage.ts';
import type { Visit } from '../visit.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

// The day itself, the day on which it is checked, and one more since a TTL counts the server's dates.
const NIGHT_DAYS = 3;
const ENOUGH_DAYS = NIGHT_DAYS + RECHECK_DAYS;

function lengthOf(ms: number): string {
  if (ms < HOUR_MS) return counted(Math.floor(ms / 60_000), 'minute');
  return ms < 2 * DAY_MS ? counted(Math.floor(ms / HOUR_MS), 'hour') : counted(Math.floor(ms / DAY_MS), 'day');
}

function howToKeep(logs: Logs, log: LogName): string {
  const ttl = `event_date + INTERVAL ${ENOUGH_DAYS} DAY`;
  const canBeCopied = COPIED_LOGS.some((copied) => copied === log);
  if (canBeCopied && logs.copy) return `Give ${logs.name(log)} a TTL of at least ${ttl}.`;
  const orCopy = canBeCopied ? ' Where a service forbids that, keep a copy and set partLog.log (docs/recipes.md).' : '';
  return `Set <${log}><ttl>${ttl}</ttl></${log}> in the server's configuration.${orCopy}`;
}

function judgeRetention(logs: Logs, log: LogName, { startsAt, ttlMs }: Retention, yesterday: number): Trial {
  const age = startsAt && `reaches back ${lengthOf(Math.max(Date.now() - startsAt, 0))}, to ${isoInstant(startsAt)}`;
  const reach = `${logs.name(log)} ${age ?? 'has no entries'}`;
  if (ttlMs !== undefined && ttlMs < ENOUGH_DAYS * DAY_MS) {
    const lost =
      ttlMs < NIGHT_DAYS * DAY_MS ? "a night's check" : `the ${RECHECK_DAYS} nights on which a failed day is rechecked`;
    const message = `${reach}, and keeps an entry for ${lengthOf(ttlMs)}. That is too short for ${lost}.`;
    return { status: 'warn', message, fix: howToKeep(logs, log) };
  }
  if (startsAt === undefined) return { status: 'ok', message: `${reach}.` };
  if (startsAt <= yesterday) return { status: 'ok', message: `${reach}, which is enough.` };
  const fix = `If the log is new, wait until it holds a whole day. Otherwise: ${howToKeep(logs, log)}`;
  return { status: 'warn', message: `${reach}. That is not all of yesterday, whose checks may be undecided.`, fix };
}

/** Each set of logs that the pipelines read on this source: the system's or a copy, of a server or a cluster. */
export async function examineRetention(visit: Visit, pipelines: Pipeline[]): Promise<Trial[]> {
  const stages = pipelines.flatMap(({ partLog = [], raw }): NonNullable<Pipeline['partLog']> => {
    const listed = partLog.filter(({ source }) => source === visit.name);
    return listed.length > 0 || !raw || !sourcesOf(raw).includes(visit.name)
      ? listed
      : [{ source: visit.name, tables: raw.tables ?? (raw.table ? [raw.table] : []) }];
  });
  const { evidence, failure } = await visit.inSession(async (session, source) => {
    const trials = new Map<string, Trial | undefined>();
    for (const { tables: patterns, log: copy } of stages) {
      // A table that cannot be found is its stage's failure.
      const tables = await findStorage(session, patterns).catch(() => []);
      const cluster = tables.find((table) => table.cluster)?.cluster ?? (source as ClickHouseSource).cluster;
      const logs = await openLastingLogs(session, cluster, tables, copy);
      if (copy && !logs.has('query_log')) {
        const message = `${copy} has no copy of query_log beside it, so rows that collapse on insert cannot be seen.`;
        trials.set(`beside ${copy}`, { status: 'warn', message, fix: 'Copy all three logs (docs/recipes.md).' });
      }
      for (const log of LOG_NAMES) {
        const subject = JSON.stringify([cluster, logs.name(log)]);
        if (trials.has(subject)) continue;
        const retention = await readRetention(logs, log);
        trials.set(subject, retention && judgeRetention(logs, log, retention, visit.surroundings.window.from));
      }
    }
    return [...trials.values()].filter((trial) => trial !== undefined);
  });
  return failure === undefined ? evidence : [visit.failed('The logs cannot be read', failure)];
}
