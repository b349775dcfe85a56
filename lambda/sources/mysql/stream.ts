import type { Connection as CallbackConnection } from 'mysql2';
import type { Connection } from 'mysql2/promise';
import { BATCH_ROWS, RowBatch, type RowSink, untilItThrows } from '../../model/cells.ts';

interface Packet {
  buffer: Buffer;
  sequenceId: number;
  offset: number;
  end: number;
}

/** What mysql2's types leave out. */
interface Driver {
  sequenceId: number;
  packetParser: { onPacket(packet: Packet): void };
}

/** mysql2 is a state machine: each state takes a packet, and returns the state for the next. */
type State = (this: unknown, packet: Packet, connection: unknown) => unknown;

const NULL_MARK = 0xfb;
const LENGTH_BYTES: Record<number, number> = { 252: 2, 253: 3, 254: 8 };
const [END_MARK, ERROR_MARK] = [0xfe, 0xff];

/** A row begins with the end's mark only when its first cell is 16 MB long. */
const endsRows = ({ buffer, offset, end }: Packet): boolean =>
  (buffer[offset] as number) >= END_MARK && (buffer[offset] === ERROR_MARK || end - offset < 0xffffff);

function addRow(batch: RowBatch, offset: number, end: number): void {
  const { bytes: buffer, starts, ends } = batch;
  for (let cell = batch.rows, at = offset; cell < starts.length; cell += BATCH_ROWS) {
    let length = buffer[at++] as number;
    if (length === NULL_MARK) {
      starts[cell] = -1;
      continue;
    }
    if (length > NULL_MARK) {
      const size = LENGTH_BYTES[length] as number;
      length = buffer.readUIntLE(at, Math.min(size, 6));
      at += size;
    }
    starts[cell] = at;
    at += length;
    ends[cell] = at;
  }
  batch.endRow(offset, end);
}

/** mysql2 has no public way to a row's bytes. So from the first row to the last, its parser's packets come here. */
export function streamMysql(connection: Connection, sql: string, columns: number, sink: RowSink): Promise<void> {
  return new Promise((resolve, reject) => {
    const driver = (connection as unknown as { connection: CallbackConnection & Driver }).connection;
    const query = driver.query(sql, (error) => (error ? reject(error) : resolve())) as unknown as { row: State };
    const { packetParser: parser } = driver;
    const [driverState, toDriver] = [query.row, parser.onPacket];
    const batch = new RowBatch(columns, untilItThrows(sink, reject));
    let [chunk, chunkStart]: [Buffer | undefined, number] = [undefined, 0];
    const add = ({ buffer, offset, end }: Packet): void => {
      if (buffer !== chunk) [chunk, chunkStart] = [buffer, batch.append(buffer)];
      addRow(batch, chunkStart + offset, chunkStart + end);
    };
    const handBack = (packet: Packet): void => {
      batch.handOver();
      parser.onPacket = toDriver;
      driver.sequenceId = packet.sequenceId;
      toDriver(packet);
    };
    const takePacket = (packet: Packet): void => {
      if (endsRows(packet)) handBack(packet);
      else add(packet);
    };
    query.row = function firstRow(packet, owner): unknown {
      if (endsRows(packet)) return driverState.call(this, packet, owner);
      parser.onPacket = takePacket;
      add(packet);
      return firstRow;
    };
  });
}
