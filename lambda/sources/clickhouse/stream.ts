import { BATCH_ROWS, RowBatch, type RowSink } from '../../model/cells.ts';
import type { StreamedCell } from '../sql/session.ts';
import type { ClickHouseLink } from './connect.ts';

/** A cell's form is twice its width, which is zero for a text, plus one if a flag for NULL comes first. */
const formOf = ({ width = 0, isNeverNull }: StreamedCell): number => 2 * width + (isNeverNull ? 0 : 1);

/** Returns where the row ends, or -1 when the bytes end first. */
function locateCells({ bytes, filled: size, starts, ends, rows }: RowBatch, forms: Int32Array, offset: number): number {
  let at = offset;
  for (let column = 0, cell = rows; column < forms.length; column++, cell += BATCH_ROWS) {
    const form = forms[column] as number;
    if (at >= size) return -1;
    if (form & 1 && bytes[at++] === 1) {
      starts[cell] = -1;
      continue;
    }
    let length = form >> 1;
    for (let shift = 0, byte = length === 0 ? 0x80 : 0; byte >= 0x80; shift += 7) {
      if (at >= size) return -1;
      byte = bytes[at++] as number;
      length |= (byte & 0x7f) << shift;
    }
    starts[cell] = at;
    at += length;
    ends[cell] = at;
  }
  return at > size ? -1 : at;
}

/** Returns how many bytes are left, of a row that the next chunk will finish. */
function addRows(batch: RowBatch, forms: Int32Array, start: number): number {
  let offset = start;
  for (let end = locateCells(batch, forms, offset); end > offset; end = locateCells(batch, forms, offset)) {
    batch.endRow(offset, end);
    offset = end;
  }
  return batch.filled - offset;
}

/** In RowBinary, a cell is a flag if it may be NULL, a length if it is a text, and then its bytes. */
export async function streamClickHouse(
  stream: ClickHouseLink['stream'],
  sql: string,
  cells: StreamedCell[],
  sink: RowSink,
): Promise<void> {
  const batch = new RowBatch(cells.length, sink);
  const forms = Int32Array.from(cells, formOf);
  let unread = 0;
  for await (const chunk of stream(`${sql}\nFORMAT RowBinary`))
    unread = addRows(batch, forms, batch.append(chunk, unread) - unread);
  if (unread > 0) throw new Error('the answer ended in the middle of a row');
  batch.handOver();
}
