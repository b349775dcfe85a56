// Each shard counts only its own repeats. A key that is in two of them shows against the books, or not at all.
import Big from 'big.js';
import { between, type Count, exactly, term } from '../../model/count.ts';
import type { Evidence, TableEvidence } from '../../model/evidence.ts';
import { add } from '../../model/figures.ts';
import { sumOf } from '../../model/lists.ts';
import { sharesBusinessGrain, sharesRows } from '../../model/pipeline.ts';
import { type Amount, amountIn, currenciesOf } from '../../model/report.ts';
import { keysThatAre, knowsKeys } from './books.ts';
import { sumsRows } from './summed.ts';

const filledShards = ({ shards = [] }: TableEvidence): number[] => shards.map(({ rows }) => rows).filter(Boolean);

const comparesRawKeys = (evidence: Evidence): boolean =>
  knowsKeys(evidence) && (evidence.comparison?.against === 'raw' || sharesRows(evidence.pipeline));

const hasLikeAmounts = ({ pipeline: { raw, business } }: Evidence): boolean =>
  Boolean(raw?.amount && business?.amount) && !raw?.currency === !business?.currency;

/** A copy can then hide only behind a lost row of the same worth, as in a stage without a key. */
function agreesWithBooks(evidence: Evidence, raw: TableEvidence): boolean {
  const { business } = evidence.stages;
  if (!business || !sharesBusinessGrain(evidence.pipeline) || keysThatAre(evidence, 'missing') > 0) return false;
  if (raw.rows - (raw.repeatedRows ?? 0) !== business.rows) return false;
  // The repeats' amounts are known only without their sign.
  return (
    !hasLikeAmounts(evidence) ||
    currenciesOf([raw, business]).every((code) =>
      Big(amountIn(raw.amounts, code))
        .minus(amountIn(business.amounts, code))
        .abs()
        .eq(amountIn(raw.repeatedAmounts, code)),
    )
  );
}

/** The repeats that are not among `repeatedRows`, because each copy lies in a shard of its own. */
export function repeatsAcrossShards(evidence: Evidence, raw: TableEvidence): Count {
  const sizes = filledShards(raw);
  if (raw.repeatedRows === undefined || sizes.length < 2) return exactly(0);
  if (!comparesRawKeys(evidence)) {
    const possible = between(0, raw.rows - Math.max(...sizes));
    const likely = agreesWithBooks(evidence, raw) ? between(0, 0) : possible;
    return term({ code: 'shards-uncompared' }, { possible, likely }, 'compared-keys');
  }
  const { findings = [], multiples = [] } = evidence.comparison ?? {};
  const keys = findings.find(({ id, stage }) => id === 'key-in-two-shards' && stage !== 'business')?.rows;
  if (!keys) return exactly(0);
  // A key may be in more than two. In a table that sums, a multiple may also be a repeat that was merged away.
  const copies = sumsRows(raw) ? 0 : sumOf(multiples, ({ multiple, keys }) => (multiple - 1) * keys);
  const rows = Math.max(keys, copies - raw.repeatedRows);
  return term({ code: 'across-shards', rows }, { value: rows });
}

/** What the copies are worth by the comparison, which sees every shard. Undefined unless some key is in two. */
export function amountsAcrossShards(evidence: Evidence, raw: TableEvidence): Amount[] | undefined {
  if (!hasLikeAmounts(evidence) || repeatsAcrossShards(evidence, raw).value === 0) return undefined;
  return evidence.comparison?.doubled.map(({ currency, payments, refunds }) => ({
    currency,
    amount: add(payments.amount.replace('-', ''), refunds.amount.replace('-', '')),
  }));
}
