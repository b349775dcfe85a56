// What is selected to stream a value, and what its reader must know of its type.
import type { KeyType, NumberFormat, TimeFormat } from '../../model/cells.ts';
import type { Column, SqlSession, StreamedCell } from './session.ts';

export type Typed<Type> = [StreamedCell, Type];

export function timeCell(session: SqlSession, zone: string, alias: string, column: Column): Typed<TimeFormat> {
  const cell = session.dialect.streamedTime(alias, column);
  const format = { unitsPerSecond: cell.unitsPerSecond, isBinary: cell.isBinary };
  if (column.kind === 'date') return [cell, { ...format, zone, isDate: true }];
  return [cell, { ...format, ...(column.kind === 'wallClock' && { zone: session.timezone ?? zone }) }];
}

export function keyCell(session: SqlSession, zone: string, alias: string, column: Column): Typed<KeyType> {
  if (!['instant', 'wallClock', 'date'].includes(column.kind))
    return [session.dialect.streamed(alias, column), { ...column.traits, isNumber: column.kind === 'exact' }];
  const [cell, time] = timeCell(session, zone, alias, column);
  return [cell, { time }];
}

export function numberCell({ dialect }: SqlSession, alias: string, column: Column): Typed<NumberFormat> {
  const cell = dialect.streamedNumber?.(alias, column);
  return [cell ?? dialect.streamed(alias, column), { binary: cell?.binary }];
}
