import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startClickHouse } from '../../local/servers/clickhouse.ts';
import { startKafka } from '../../local/servers/kafka.ts';
import { loopbackAwsEnvironment, startMoto } from '../../local/servers/moto.ts';
import { startMysql } from '../../local/servers/mysql.ts';
import { startPostgres } from '../../local/servers/postgres.ts';

export default async function setup({ provide }) {
  // Each server is in a zone of its own, none of them a business's, so a bound read in the wrong zone shows.
  const servers = await Promise.all([
    startClickHouse({ timezone: 'America/Los_Angeles' }),
    startMysql(['--default-time-zone=-03:00']),
    startPostgres('Asia/Kolkata'),
    startKafka(),
    startMoto(),
  ]);
  const [clickhouse, mysql, postgres, kafka, moto] = servers.map(({ address }) => address);
  const scratch = mkdtempSync(join(tmpdir(), 'tieout-tests-'));
  provide('servers', { clickhouse, mysql, postgres, kafka, moto });
  provide('scratch', scratch);

  for (const name of Object.keys(process.env)) if (/^(AWS|TIEOUT)_/.test(name)) delete process.env[name];
  Object.assign(process.env, loopbackAwsEnvironment(moto.endpoint));

  return async () => {
    await Promise.all(servers.map(({ stop }) => stop()));
    rmSync(scratch, { recursive: true });
  };
}
