import pg from 'pg';
import { BATCH_ROWS, RowBatch, type RowSink, untilItThrows } from '../../model/cells.ts';

// Binary COPY sends a message for each row. The first begins with a header, and the last holds -1 for its columns.
const HEADER_BYTES = 19;
const BUFFER_BYTES = 65_536;

/** pg reuses a message's bytes, so they are copied. Returns how many of the batch's bytes are then in use. */
function addRow(batch: RowBatch, message: Buffer, skip: number, used: number): number {
  if (message[skip] === 0xff) return used;
  const offset = used + message.length > batch.bytes.length ? 0 : used;
  if (offset === 0) batch.handOver();
  if (message.length > batch.bytes.length) batch.moveTo(Buffer.alloc(Math.max(message.length, BUFFER_BYTES)));
  const { bytes, view, starts, ends } = batch;
  bytes.set(message, offset);
  for (let cell = batch.rows, at = offset + skip + 2; cell < starts.length; cell += BATCH_ROWS) {
    const length = view.getInt32(at);
    at += 4;
    starts[cell] = length < 0 ? -1 : at;
    if (length > 0) at += length;
    ends[cell] = at;
  }
  batch.endRow(message.length);
  return offset + message.length;
}

/** Every column must be text or bytea, whose binary form is their bytes. */
export function streamPostgres(client: pg.Client, sql: string, columns: number, sink: RowSink): Promise<void> {
  return new Promise((resolve, reject) => {
    // The extended protocol takes one statement, so configured SQL cannot end the read-only transaction.
    const copy = { text: `COPY (${sql}\n) TO STDOUT (FORMAT binary)`, queryMode: 'extended' } as pg.QueryConfig;
    let [skip, used] = [HEADER_BYTES, 0];
    const batch = new RowBatch(columns, untilItThrows(sink, reject));
    const handleCopyData = ({ chunk }: { chunk: Buffer }): void => {
      used = addRow(batch, chunk, skip, used);
      skip = 0;
    };
    const query = Object.assign(new pg.Query(copy), { handleCopyData });
    query.on('error', reject).on('end', () => resolve(batch.handOver()));
    client.query(query);
  });
}
