/**
 * The system tables that Tieout reads, as they are written in `GRANT SELECT ON system.…`; a `*` also covers the logs
 * that an upgrade has renamed. Without one that is `required`, a configured partLog stage is an error. Without any
 * other, the report says what it could not see.
 */
export const SYSTEM_GRANTS: { table: string; neededFor: string; required?: true }[] = [
  { table: 'part_log*', neededFor: 'rows inserted, and repeats that merges have erased', required: true },
  { table: 'query_log*', neededFor: 'rows that collapsed on insert, backfills, and slow, delayed or rejected inserts' },
  { table: 'query_views_log*', neededFor: 'inserts that pass through materialized views' },
  { table: 'parts', neededFor: 'telling a log that is not flushed yet from one that has expired' },
  { table: 'replicas', neededFor: 'telling whether other replicas take inserts' },
  { table: 'clusters', neededFor: 'counting each merge once for a shard, and finding unread shards' },
  { table: 'merge_tree_settings', neededFor: 'the deduplication window' },
  { table: 'metric_log*', neededFor: 'the early warning of Keeper requests in flight' },
  { table: 'asynchronous_metric_log*', neededFor: 'the early warning of the replication queue' },
  { table: 'processes', neededFor: 'cancelling a statement at the deadline' },
];
