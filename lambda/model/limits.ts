/** What one stage may have; docs/limits.md states them. */
export const LIMITS = {
  columns: 200,
  measures: 100,
  /** Of one `breakdownBy`: its values, each counted once for each currency that it has. */
  slices: 100_000,
  /** Tables, over all the sources. */
  shards: 16_384,
  sources: 1024,
  lookBackDays: 92,
} as const;
