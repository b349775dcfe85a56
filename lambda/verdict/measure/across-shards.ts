// Each shard counts only its own repeats, so a key that is in two of them is a repeat that neither shows.
import { between, type Count, exactly, term } from '../../model/count.ts';
import type { Evidence, TableEvidence } from '../../model/evidence.ts';
import { add } from '../../model/figures.ts';
import { comparability, sharesRows } from '../../model/pipeline.ts';
import type { Amount } from '../../model/report.ts';
import { knowsKeys } from './books.ts';

function comparesRawKeys({ pipeline }: Evidence): boolean {
  const { against } = comparability(pipeline);
  return against === 'raw' || (against === 'aggregate' && sharesRows(pipeline));
}

/** The rows of the keys that the comparison with the books found in several of raw's shards; undefined where it cannot tell. */
function rowsInTwoShards(evidence: Evidence): number | undefined {
  if (!comparesRawKeys(evidence) || !knowsKeys(evidence)) return undefined;
  const { findings = [] } = evidence.comparison ?? {};
  return findings.find(({ id, stage }) => id === 'key-in-two-shards' && stage !== 'business')?.rows ?? 0;
}

export function repeatsAcrossShards(evidence: Evidence, raw: TableEvidence): Count {
  const sizes = raw.shards?.map(({ rows }) => rows).filter(Boolean) ?? [];
  if (raw.repeatedRows === undefined || sizes.length < 2) return exactly(0);
  const found = rowsInTwoShards(evidence);
  const rows = evidence.repeatsAcrossShards ?? (found === 0 ? 0 : undefined);
  if (rows !== undefined) return rows === 0 ? exactly(0) : term({ code: 'across-shards', rows }, { value: rows });
  // A comparison that is still running will most likely save the reading.
  const isAwaited = comparesRawKeys(evidence) && !evidence.comparison && !evidence.expiredKeys;
  // At least half of those rows are repeats, though perhaps within a shard.
  const least = found ? Math.max(Math.ceil(found / 2) - raw.repeatedRows, 1) : 0;
  const possible = between(least, Math.max(raw.rows - Math.max(...sizes), least));
  return term({ code: 'shards-uncompared' }, { value: least, possible }, isAwaited ? 'compared-keys' : 'shard-keys');
}

/** What the copies are worth by the comparison, which sees every shard. Empty unless it found a key in two. */
export function amountsAcrossShards(evidence: Evidence): Amount[] {
  const { comparison, pipeline } = evidence;
  if (!comparison || !pipeline.business?.amount || !rowsInTwoShards(evidence)) return [];
  return comparison.doubled.map(({ currency, payments, refunds }) => ({
    currency,
    amount: add(payments.amount.replace('-', ''), refunds.amount.replace('-', '')),
  }));
}
