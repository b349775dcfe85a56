import pg from 'pg';
import { BATCH_ROWS, RowBatch, type RowSink, untilItThrows } from '../../model/cells.ts';

// Binary COPY sends a message for each row. The first begins with a header, and the last holds -1 for its columns.
const HEADER_BYTES = 19;

function addRow(batch: RowBatch, message: Buffer, skip: number): void {
  if (message[skip] === 0xff) return;
  const offset = batch.append(message);
  const { view, starts, ends } = batch;
  for (let cell = batch.rows, at = offset + skip + 2; cell < starts.length; cell += BATCH_ROWS) {
    const length = view.getInt32(at);
    at += 4;
    starts[cell] = length < 0 ? -1 : at;
    if (length > 0) at += length;
    ends[cell] = at;
  }
  batch.endRow(offset, offset + message.length);
}

/** Every column must be text or bytea, whose binary form is their bytes. */
export function streamPostgres(client: pg.Client, sql: string, columns: number, sink: RowSink): Promise<void> {
  return new Promise((resolve, reject) => {
    // The extended protocol takes one statement, so configured SQL cannot end the read-only transaction.
    const copy = { text: `COPY (${sql}\n) TO STDOUT (FORMAT binary)`, queryMode: 'extended' } as pg.QueryConfig;
    let skip = HEADER_BYTES;
    const batch = new RowBatch(columns, untilItThrows(sink, reject));
    const handleCopyData = ({ chunk }: { chunk: Buffer }): void => {
      addRow(batch, chunk, skip);
      skip = 0;
    };
    const query = Object.assign(new pg.Query(copy), { handleCopyData });
    query.on('error', reject).on('end', () => resolve(batch.handOver()));
    client.query(query);
  });
}
