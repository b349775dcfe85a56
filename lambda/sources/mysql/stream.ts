import type { Connection as CallbackConnection } from 'mysql2';
import type { Connection } from 'mysql2/promise';
import { type Cells, emptyCells, type RowSink } from '../../model/cells.ts';

interface Packet {
  buffer: Buffer;
  offset: number;
  isEOF(): boolean;
}

/** mysql2 is a state machine: each state takes a packet, and returns the state for the next. */
type State = (this: unknown, packet: Packet, connection: unknown) => unknown;

const NULL_MARK = 0xfb;
const LENGTH_BYTES: Record<number, number> = { 252: 2, 253: 3, 254: 8 };

function locateCells({ buffer, offset }: Packet, row: Cells): void {
  const { starts, ends } = row;
  row.bytes = buffer;
  for (let column = 0, at = offset; column < starts.length; column++) {
    let length = buffer[at++] as number;
    if (length === NULL_MARK) {
      starts[column] = -1;
      continue;
    }
    if (length > NULL_MARK) {
      const size = LENGTH_BYTES[length] as number;
      length = buffer.readUIntLE(at, Math.min(size, 6));
      at += size;
    }
    starts[column] = at;
    at += length;
    ends[column] = at;
  }
}

/** mysql2 has no public way to a row's bytes, so this takes the place of the state in which a query parses its rows. */
export function streamMysql(connection: Connection, sql: string, columns: number, sink: RowSink): Promise<void> {
  return new Promise((resolve, reject) => {
    const driver = (connection as unknown as { connection: CallbackConnection }).connection;
    const query = driver.query(sql, (error) => (error ? reject(error) : resolve())) as unknown as { row: State };
    const driverState = query.row;
    const row = emptyCells(columns);
    let failed = false;
    query.row = function readRow(packet, owner): unknown {
      if (packet.isEOF()) return driverState.call(this, packet, owner);
      if (failed) return readRow;
      try {
        locateCells(packet, row);
        sink(row);
      } catch (error) {
        failed = true;
        reject(error);
      }
      return readRow;
    };
  });
}
