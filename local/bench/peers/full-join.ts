// What an engineer would write by hand: one FULL JOIN in ClickHouse over its mysql() table function.
import { text } from 'node:stream/consumers';
import { DAY, type Shop } from '../../seed/busy-day.ts';
import { connectClickHouse } from '../../servers/clickhouse.ts';
import { MYSQL_PASSWORD } from '../../servers/mysql.ts';

/** Returns how many rows differ. It is spared the start of a process, the totals, the repeats and the reports. */
export async function fullJoin(shop: Shop, books: string, warehouse: string, columns: string[] = []): Promise<number> {
  const { host, username, pathname } = new URL(shop.mysql.url);
  const compared = ['amount', ...columns];
  const next = new Date(Date.parse(DAY) + 86_400_000).toISOString().slice(0, 10);
  const query = `SELECT b.id, w.id, ${compared.map((name) => `b.${name}, w.${name}`).join(', ')}
    FROM (SELECT id, ${compared.join(', ')} FROM mysql('${host}', '${pathname.slice(1)}', '${books}', '${username}', '${MYSQL_PASSWORD}')
      WHERE at >= '${DAY} 00:00:00' AND at < '${next} 00:00:00') AS b
    FULL JOIN (SELECT toInt64(id) AS id, ${compared.join(', ')} FROM ${warehouse} FINAL
      WHERE at >= toDateTime('${DAY}', 'UTC') AND at < toDateTime('${next}', 'UTC')) AS w ON b.id = w.id
    WHERE b.id IS NULL OR w.id IS NULL OR ${compared.map((name) => `b.${name} != w.${name}`).join(' OR ')}
    SETTINGS join_use_nulls = 1, mysql_datatypes_support_level = 'decimal', session_timezone = 'UTC' FORMAT TSV`;
  const client = connectClickHouse(shop.clickhouse);
  const lines = await text((await client.exec({ query })).stream);
  await client.close();
  return lines.split('\n').length - 1;
}
