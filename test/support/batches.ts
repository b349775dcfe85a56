import { BATCH_ROWS, RowBatch } from '../../lambda/model/cells.ts';

/** Hands an intake rows of texts, as a source would. */
export function feed(intake, rows) {
  const batch = new RowBatch(rows[0]?.length ?? 0, (full) => intake.take(full));
  let at = batch.append(Buffer.from(rows.flat().join('')));
  for (const cells of rows) {
    const start = at;
    for (const [column, cell] of cells.entries()) {
      batch.starts[column * BATCH_ROWS + batch.rows] = cell === null ? -1 : at;
      at += Buffer.byteLength(cell ?? '');
      batch.ends[column * BATCH_ROWS + batch.rows] = at;
    }
    batch.endRow(start, at);
  }
  batch.handOver();
}
