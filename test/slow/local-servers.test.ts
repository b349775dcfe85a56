import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { repositoryRoot } from '../../local/install/folder.ts';
import { LOOPBACK, launch } from '../../local/servers/process.ts';
import { listener } from '../support/listener.ts';
import { ownServer } from '../support/logs.ts';
import { scratchFolder, spawned } from '../support/world.ts';

/** Source text that starts a shell as a server. Once it has started, it runs `last`. */
const launching = (last) => `
  import { existsSync, writeFileSync } from 'node:fs';
  import { launch, makeDataFolder } from ${JSON.stringify(join(repositoryRoot, 'local/servers/process.ts'))};
  const dataFolder = makeDataFolder('mock');
  const script = ${JSON.stringify(`echo listening; until [ -e started ]; do sleep 0.05; done; ${last}`)};
  const steps = [['/bin/sh', '-c', script]];
  const server = await launch({ name: 'Mock', address: { port: 1 }, dataFolder, steps, probe: async () => {} });
  writeFileSync(dataFolder + '/started', '');`;

const script = (text) => spawned(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', text]);

describe('a server that ends early', () => {
  test.each([
    ['echo out of room >&2; exit 7', 'exited with status 7. Its log ends:\nlistening\nout of room\n'],
    ['exit 0', 'exited with status 0. Its log ends:\nlistening\n'],
    ['kill -s KILL $$', 'was killed by SIGKILL (status 137). Its log ends:\nlistening\n'],
  ])('by "%s" says so, and ends the script that started it', async (last, words) => {
    const { status, stderr } = await script(`${launching(last)} setInterval(() => {}, 1000);`);
    expect(stderr).toContain(`!!!\nSERVER ENDED EARLY: Mock at {"port":1} ${words}!!!`);
    expect(status).toBe(1);
  });

  test('is heard of, though it is stopped before its crash is seen', async () => {
    const crashing = launching('kill -s SEGV $$');
    // This holds up the event loop until the supervisor has cleaned up.
    const { stderr } = await script(`${crashing} while (existsSync(dataFolder)); await server.stop();`);
    expect(stderr).toContain('SERVER ENDED EARLY: Mock at {"port":1} was killed by SIGSEGV');
  });

  test('keeps the end of a long log', async () => {
    const { stderr } = await script(launching('seq 100000; exit 1'));
    expect(stderr).toContain('99999\n100000\n!!!');
    expect(stderr).not.toContain('listening');
  });

  test("fails a run of vitest whose tests all pass, and is named in the run's summary", async () => {
    const root = scratchFolder();
    const heard = "process.prependOnceListener('unhandledRejection', () => setImmediate(resolve));";
    writeFileSync(
      join(root, 'mock.test.ts'),
      `${launching('echo out of room; exit 7')} await new Promise((resolve) => { ${heard} }); test('passes', () => {});`,
    );
    const vitest = [join(repositoryRoot, 'node_modules/.bin/vitest'), 'run', '--globals', '--root', root];
    const { status, stdout, stderr } = await spawned(process.execPath, vitest, { cwd: root, env: { NO_COLOR: '1' } });
    expect(stdout).toMatch(/Tests +1 passed/);
    expect(stderr).toMatch(/Unhandled Errors.*SERVER ENDED EARLY: Mock .* status 7.*out of room/s);
    expect(status).toBe(1);
  });
});

test('a server that is stopped says nothing', async () => {
  expect(await script(`${launching('exec sleep 600')} await server.stop();`)).toMatchObject({ status: 0, stderr: '' });
});

test.each([
  ['the server', []],
  ['a step before it', [['sleep', '600']]],
])('when %s fails at the start, the error gives its status and log, though the probe hangs', async (_, later) => {
  const dataFolder = scratchFolder();
  const steps = [['/bin/sh', '-c', 'echo port taken >&2; exit 98'], ...later];
  await expect(launch({ name: 'Mock', dataFolder, steps, probe: () => new Promise(() => {}) })).rejects.toThrow(
    'Mock did not start: it exited with status 98. Its log ends:\nport taken',
  );
  expect(existsSync(dataFolder)).toBe(false);
});

test('ClickHouse outlives a connection whose thread throws', async () => {
  const { run, port, stop } = await ownServer();
  onTestFinished(stop);
  // A peer that hangs up on a statement throws only now and then; one that opens with an unknown packet always does.
  const socket = connect(port, LOOPBACK);
  await once(socket.resume().end(Buffer.from([99])), 'close');
  // An engine that aborts first spends a while on its stack trace.
  await expect(run('SELECT sleep(3)', 'SELECT sleep(3)')).resolves.toBeUndefined();
});

test('a ClickHouse whose first statements fail is stopped, and says why', async () => {
  await expect(ownServer({ extraStatements: ['SELECT no_such_column'] })).rejects.toThrow(
    /ClickHouse did not start: it logged a failure.*UNKNOWN_IDENTIFIER/s,
  );
});

test('a ClickHouse whose port is taken says so', async () => {
  const tcpPort = Number((await listener()).address.split(':')[1]);
  await expect(ownServer({ tcpPort })).rejects.toThrow(/ClickHouse did not start.*Address already in use/s);
});
