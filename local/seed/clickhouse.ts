import type { ClickHouseClient } from '@clickhouse/client';

/** Merges are stopped, so that what was inserted stays visible until a caller asks for a merge. */
export async function createOrderTable(
  client: ClickHouseClient,
  table: string,
  engine: string,
  settings = '',
): Promise<void> {
  await client.command({
    query: `CREATE TABLE ${table} (id UInt64, at DateTime64(3), amount Decimal(38, 2)) ENGINE = ${engine} ORDER BY id ${settings}`,
  });
  await client.command({ query: `SYSTEM STOP MERGES ${table}` });
}

export async function insertRows(client: ClickHouseClient, table: string, rows: object[]): Promise<void> {
  await client.insert({
    table,
    values: rows,
    format: 'JSONEachRow',
    clickhouse_settings: { date_time_input_format: 'best_effort' },
  });
}

/** The server dates its log by the wall clock, so a past day gets a copy of the table's real entries, dated `epochMs`. */
export async function backdatePartLog(client: ClickHouseClient, table: string, epochMs: number): Promise<void> {
  await client.command({ query: 'SYSTEM FLUSH LOGS' });
  await client.command({
    query: `INSERT INTO system.part_log
      WITH fromUnixTimestamp64Milli({epochMs:Int64}) AS past
      SELECT * REPLACE (toDate(past) AS event_date, toDateTime(past) AS event_time, toDateTime64(past, 6) AS event_time_microseconds)
      FROM system.part_log WHERE table = {table:String}`,
    query_params: { table, epochMs },
  });
}
