import pg from 'pg';
import { type Cells, emptyCells, type RowSink } from '../../model/cells.ts';

// Binary COPY sends a message for each row. The first begins with a header, and the last holds -1 for its columns.
const HEADER_BYTES = 19;

function locateCells(message: Buffer, skip: number, row: Cells): boolean {
  if (message[skip] === 0xff) return false;
  // Messages are slices of one buffer, and a sink is faster while it is handed the same bytes.
  if (row.bytes.buffer !== message.buffer) row.bytes = Buffer.from(message.buffer);
  const { bytes, starts, ends } = row;
  const offset = message.byteOffset + skip;
  for (let column = 0, at = offset + 2; column < starts.length; column++) {
    const length = bytes.readInt32BE(at);
    at += 4;
    starts[column] = length < 0 ? -1 : at;
    if (length > 0) at += length;
    ends[column] = at;
  }
  return true;
}

/** Every column must be text or bytea, whose binary form is their bytes. */
export function streamPostgres(client: pg.Client, sql: string, columns: number, sink: RowSink): Promise<void> {
  return new Promise((resolve, reject) => {
    // The extended protocol takes one statement, so configured SQL cannot end the read-only transaction.
    const copy = { text: `COPY (${sql}\n) TO STDOUT (FORMAT binary)`, queryMode: 'extended' } as pg.QueryConfig;
    const row = emptyCells(columns);
    let [offset, failed] = [HEADER_BYTES, false];
    const handleCopyData = ({ chunk }: { chunk: Buffer }): void => {
      try {
        if (!failed && locateCells(chunk, offset, row)) sink(row);
        offset = 0;
      } catch (error) {
        failed = true;
        reject(error);
      }
    };
    const query = Object.assign(new pg.Query(copy), { handleCopyData });
    query.on('error', reject).on('end', () => resolve());
    client.query(query);
  });
}
