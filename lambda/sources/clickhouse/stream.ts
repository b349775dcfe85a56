import { type Cells, emptyCells, type RowSink } from '../../model/cells.ts';
import type { ClickHouseLink } from './connect.ts';

/** Returns where the row ends, or -1 when the bytes end first. */
function locateCells({ bytes, starts, ends }: Cells, offset: number): number {
  const size = bytes.length;
  let at = offset;
  for (let column = 0; column < starts.length; column++) {
    if (at >= size) return -1;
    if (bytes[at++] === 1) {
      starts[column] = -1;
      continue;
    }
    let length = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (at >= size) return -1;
      byte = bytes[at++] as number;
      length |= (byte & 0x7f) << shift;
    }
    starts[column] = at;
    at += length;
    ends[column] = at;
  }
  return at > size ? -1 : at;
}

/** Returns the start of a row that the next chunk will finish. */
function readRows(row: Cells, sink: RowSink): Buffer {
  let offset = 0;
  for (let end = locateCells(row, 0); end > offset; end = locateCells(row, offset)) {
    sink(row);
    offset = end;
  }
  return row.bytes.subarray(offset);
}

/** Every column must be a Nullable(String): in RowBinary, a flag for NULL, or else a length and the bytes. */
export async function streamClickHouse(
  stream: ClickHouseLink['stream'],
  sql: string,
  columns: number,
  sink: RowSink,
): Promise<void> {
  const row = emptyCells(columns);
  let rest = row.bytes;
  for await (const chunk of stream(`${sql}\nFORMAT RowBinary`)) {
    row.bytes = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    rest = readRows(row, sink);
  }
  if (rest.length > 0) throw new Error('the answer ended in the middle of a row');
}
