// Runs `clickhouse local` from the chdb package. Unlike chdb's Session API, it listens and keeps system logs.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { DataType, load, open } from 'ffi-rs';

const platform = `${process.platform}-${process.arch}${process.platform === 'linux' ? '-gnu' : ''}`;
const packageFolder = dirname(createRequire(import.meta.url).resolve(`@chdb/lib-${platform}`));
const argv = ['clickhouse', ...process.argv.slice(2)];

open({ library: 'chdb', path: join(packageFolder, 'libchdb.so') });
const result = load({
  library: 'chdb',
  funcName: 'chdb_query_cmdline',
  retType: DataType.External,
  paramsType: [DataType.I32, DataType.StringArray],
  paramsValue: [argv.length, argv],
});
const failure = { library: 'chdb', funcName: 'chdb_result_error', paramsType: [DataType.External] };
console.error(load({ ...failure, retType: DataType.String, paramsValue: [result] }));
