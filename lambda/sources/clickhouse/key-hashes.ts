// Shards may lie on servers that cannot see each other, so their keys meet here, as hashes.
import { sumOf } from '../../model/lists.ts';
import type { TableStage } from '../../model/pipeline.ts';
import type { Window } from '../../model/window.ts';
import { keyAliases, selectRows, subquery } from '../sql/rows.ts';
import type { SqlSession } from '../sql/session.ts';
import { planTable } from '../sql/table.ts';

/** One of `parts` equal shares of all hashes. */
interface HashShare {
  part: number;
  parts: number;
}

/** One for each key of the window's raw rows. A key that is wholly NULL repeats nothing. */
export async function readKeyHashes(
  session: SqlSession,
  stage: TableStage,
  window: Window,
  { part, parts }: HashShare,
): Promise<Buffer[]> {
  const { plan } = await planTable(session, { role: 'raw', stage, window, sumsGross: false });
  const keys = keyAliases(plan);
  const rows = selectRows({ ...plan, marksRepeats: false, fingerprint: undefined, dimensions: [] });
  // As text, so that one key has one hash though two shards give it different types.
  const hashes = `SELECT DISTINCT sipHash64(toString(tuple(${keys.map((key) => `toString(${key})`).join(', ')}))) AS tieout_hash
FROM ${subquery(rows)} WHERE (${keys.map((key) => `${key} IS NOT NULL`).join(' OR ')}) AND tieout_hash % ${parts} = ${part}`;
  const packed = await session.query(
    `SELECT arrayStringConcat(groupArray(leftPad(hex(tieout_hash), 16, '0'))) AS hashes
FROM ${subquery(hashes)} GROUP BY bitShiftRight(tieout_hash, 56)`,
  );
  return packed.map(({ hashes }) => Buffer.from(hashes ?? '', 'hex'));
}

/** The hashes that come again after their first time. */
export function countRepeatedHashes(packed: Buffer[]): number {
  const hashes = new BigUint64Array(sumOf(packed, ({ length }) => length) / BigUint64Array.BYTES_PER_ELEMENT);
  const bytes = Buffer.from(hashes.buffer);
  let filled = 0;
  for (const some of packed) filled += some.copy(bytes, filled);
  return hashes.sort().reduce((repeats, hash, index) => repeats + Number(hash === hashes[index - 1]), 0);
}
