// Runs `clickhouse local` from the chdb package. Unlike chdb's Session API, it listens and keeps system logs.
import { closeSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { DataType, load, open } from 'ffi-rs';

const platform = `${process.platform}-${process.arch}${process.platform === 'linux' ? '-gnu' : ''}`;
const packageFolder = dirname(createRequire(import.meta.url).resolve(`@chdb/lib-${platform}`));
const argv = ['clickhouse', '--interactive', ...process.argv.slice(2)];

// Unless it is interactive, the engine aborts when a connection's thread throws, as one does when a peer hangs up on a
// remote statement that LIMIT no longer needs (github.com/ClickHouse/ClickHouse/issues/115666). It is interactive only
// when standard input is a terminal, so it gets one at which nobody types.
closeSync(0);
if (openSync('/dev/ptmx', 'r+') !== 0) throw new Error('the terminal did not become standard input');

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
