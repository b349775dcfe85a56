import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startTlsTerminator } from '../../local/faults/tls-terminator.ts';
import { localCertificates } from '../../local/servers/certificates.ts';
import { startPostgres } from '../../local/servers/postgres.ts';
import { createSecret } from '../support/aws.ts';
import { ANSWERED, ask } from '../support/sources.ts';
import { ENGINES, execute, SOURCES, servers, uniqueName } from '../support/world.ts';

const { ca, otherCa, clientCert, clientKey, serverKey } = await localCertificates();
const pem = (file) => readFileSync(file, 'utf8');
const refused = (cause) => ({ failure: expect.stringMatching(cause), unreachable: true });
const byName = (source) => ({ ...source, url: source.url.replace('127.0.0.1', 'localhost') });

/** For each engine, a login by password and a login that needs the client's certificate. */
const secure = {};
const certified = {};
const started = [];
beforeAll(async () => {
  const port = Number(new URL(servers.clickhouse.url).port);
  started.push(await startPostgres('UTC', { tls: true }));
  started.push(await startTlsTerminator(port), await startTlsTerminator(port, { wantsClient: true }));
  const [postgres, https, mutual] = started.map(({ address }) => address);
  const user = uniqueName();
  await execute('mysql', `CREATE USER ${user} IDENTIFIED BY 'pw-1' REQUIRE X509; GRANT SELECT ON shop.* TO ${user}`);
  secure.mysql = SOURCES.mysql;
  secure.postgres = { ...SOURCES.postgres, url: postgres.url };
  secure.clickhouse = { ...SOURCES.clickhouse, url: `https://${https}` };
  certified.mysql = { ...SOURCES.mysql, user, password: 'pw-1' };
  certified.postgres = { type: 'postgres', url: postgres.url, user: 'certified' };
  certified.clickhouse = { ...SOURCES.clickhouse, url: `https://${mutual}` };
});
afterAll(() => Promise.all(started.map(({ stop }) => stop())));

describe.each(ENGINES)('%s', (name) => {
  const over = (tls) => ask({ ...secure[name], tls });

  test('trusts a private authority, as a file, as text, or from a secret', async () => {
    const secret = await createSecret(pem(ca).replaceAll('\n', '\\n'));
    for (const form of [ca, pem(otherCa) + pem(ca), `\${secret:${secret}}`])
      expect(await over({ ca: form })).toEqual(ANSWERED);
  });

  test('refuses a certificate from any other, unless told not to verify', async () => {
    for (const tls of [true, { ca: otherCa }])
      expect(await over(tls)).toEqual(refused(/not signed by a trusted.*set tls\.ca/));
    expect(await over({ ca: otherCa, verify: false, serverName: 'db.example' })).toEqual(ANSWERED);
  });

  test('verifies the host, by name or by address', async () => {
    const wrongHost = refused(/for another host.*tls\.serverName/);
    expect(await ask({ ...byName(secure[name]), tls: { ca } })).toEqual(wrongHost);
    for (const serverName of ['db.example', '127.0.0.2']) expect(await over({ ca, serverName })).toEqual(wrongHost);
    expect(await ask({ ...byName(secure[name]), tls: { ca, serverName: '127.0.0.1' } })).toEqual(ANSWERED);
  });

  test('presents a client certificate', async () => {
    expect(await ask({ ...certified[name], tls: { ca, cert: clientCert, key: pem(clientKey) } })).toEqual(ANSWERED);
    expect(await ask({ ...certified[name], tls: { ca } })).toEqual(refused(/set tls\.cert and tls\.key/));
  });
});

test.each([
  ['a PostgreSQL without TLS', { ...SOURCES.postgres, tls: { verify: false } }, /this port offers none/],
  ['the same by sslmode', { ...SOURCES.postgres, url: `${SOURCES.postgres.url}?sslmode=require` }, /offers none/],
  [
    'https to the HTTP port',
    { ...SOURCES.clickhouse, url: SOURCES.clickhouse.url.replace('http', 'https') },
    /offers none/,
  ],
  ['a tls block on an http URL', { ...SOURCES.clickhouse, tls: true }, /https:\/\//],
])('never falls back to plain text: %s', async (_, source, cause) => {
  expect(await ask(source)).toEqual(refused(cause));
});

test('https alone is verified', async () => {
  expect(await ask(secure.clickhouse)).toEqual(refused(/set tls\.ca/));
});

test.each([
  ['', ANSWERED],
  ['sslmode=prefer', ANSWERED],
  ['sslmode=no-verify', ANSWERED],
  [`sslmode=verify-full&sslrootcert=${ca}`, ANSWERED],
  ['sslmode=require', refused(/set tls\.ca/)],
  ['sslmode=require&uselibpqcompat=true', refused(/set tls\.ca/)],
  [`sslrootcert=${otherCa}`, refused(/set tls\.ca/)],
  [`sslcert=${clientCert}`, refused(/set both/)],
  ['sslmode=disable', refused(/refuses this login without TLS/)],
  ['sslmode=requir', refused(/sslmode is "requir"; accepted/)],
])('a PostgreSQL URL with ?%s', async (parameters, outcome) => {
  expect(await ask({ ...secure.postgres, url: `${secure.postgres.url}?${parameters}` })).toEqual(outcome);
});

test('tls: false is plain text, even where TLS is offered', async () => {
  const cipher = async (tls) =>
    (await ask({ ...SOURCES.mysql, tls }, "SHOW STATUS LIKE 'Ssl_cipher'")).evidence[0].Value;
  expect(await cipher(undefined)).toMatch(/AES|CHACHA/);
  expect(await cipher(false)).toBe('');
});

const keyBody = pem(clientKey).split('\n').slice(1, -2).join('');
test.each([
  [{ ca: 'no/such.pem' }, /tls\.ca is not PEM text, and the file \S+no\/such\.pem cannot be read \(ENOENT\)/],
  [{ ca: clientKey }, /tls\.ca holds no PEM certificate/],
  [{ cert: clientCert, key: serverKey }, /tls\.key is not the key of tls\.cert/],
  [{ cert: clientCert, key: pem(clientKey).slice(0, 900) }, /tls\.key holds no PEM private key/],
  [{ cert: clientCert, key: keyBody }, /tls\.key is not PEM text, and the file cannot be read/],
])('a faulty tls block is named, and no key is quoted: %#', async (tls, cause) => {
  const outcome = await ask({ ...SOURCES.mysql, tls });
  expect(outcome).toEqual(refused(cause));
  expect(outcome.failure).not.toContain(keyBody.slice(0, 20));
});
