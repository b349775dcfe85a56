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

/** The keys that the comparison with the books found in several of raw's shards; undefined where it cannot tell. */
function keysInTwoShards(evidence: Evidence): number | undefined {
  if (!comparesRawKeys(evidence) || !knowsKeys(evidence)) return undefined;
  const { findings = [] } = evidence.comparison ?? {};
  return findings.find(({ id, stage }) => id === 'key-in-two-shards' && stage !== 'business')?.rows ?? 0;
}

export function repeatsAcrossShards(evidence: Evidence, raw: TableEvidence): Count {
  const sizes = raw.shards?.map(({ rows }) => rows).filter(Boolean) ?? [];
  if (raw.repeatedRows === undefined || sizes.length < 2) return exactly(0);
  const keys = keysInTwoShards(evidence);
  const rows = evidence.repeatsAcrossShards ?? (keys === 0 ? 0 : undefined);
  if (rows !== undefined) return rows === 0 ? exactly(0) : term({ code: 'across-shards', rows }, { value: rows });
  // A comparison that is still running will most likely save the reading.
  const isAwaited = comparesRawKeys(evidence) && !evidence.comparison;
  const possible = between(keys ?? 0, Math.max(raw.rows - Math.max(...sizes), keys ?? 0));
  return term({ code: 'shards-uncompared' }, { value: keys, possible }, isAwaited ? 'compared-keys' : 'shard-keys');
}

/** What the copies are worth by the comparison, which sees every shard. Empty unless it found a key in two. */
export function amountsAcrossShards(evidence: Evidence): Amount[] {
  const { comparison, pipeline } = evidence;
  if (!comparison || !pipeline.business?.amount || !keysInTwoShards(evidence)) return [];
  return comparison.doubled.map(({ currency, payments, refunds }) => ({
    currency,
    amount: add(payments.amount.replace('-', ''), refunds.amount.replace('-', '')),
  }));
}
