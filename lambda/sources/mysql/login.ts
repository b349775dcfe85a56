import { connect, isIP, type Socket } from 'node:net';
import mysql, { type Connection, type SslOptions } from 'mysql2/promise';
import type { DatabaseSource } from '../../config/sources.ts';
import { hasCode } from '../../model/errors.ts';
import { PATIENCE } from '../patience.ts';
import { within } from '../waiting.ts';

export interface Login {
  connection: Connection;
  /** The socket beneath any TLS. */
  socket: Socket;
}

async function logInWith(source: DatabaseSource, ssl: SslOptions | undefined): Promise<Login> {
  const url = new URL(source.url);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const certified = (source.tls ? source.tls.serverName : undefined) ?? host;
  const account = {
    user: source.user ?? decodeURIComponent(url.username),
    password: source.password ?? decodeURIComponent(url.password),
    database: decodeURIComponent(url.pathname.slice(1)),
  };
  const keepAlive = { keepAlive: true, keepAliveInitialDelay: PATIENCE.checkEvery };
  const socket = connect({ host, port: Number(url.port || 3306), noDelay: true, ...keepAlive });
  // mysql2 gives Node no address to verify. Node then takes this one, and "localhost" in its absence.
  if (isIP(certified)) Object.assign(socket, { _host: certified });
  try {
    // The server may not ask for this machine's files.
    const options = { ...account, host: certified, stream: socket, ssl, connectTimeout: 0, flags: ['-LOCAL_FILES'] };
    const connection = await within(PATIENCE.connect, mysql.createConnection(options));
    // A broken connection also fails the statement in flight, which is where it is reported.
    connection.on('error', () => {});
    return { connection, socket };
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** Without a `tls` setting it does as the mysql client does, and uses TLS if offered: a stock MySQL 8 takes no first login without it. */
export async function logIn(source: DatabaseSource): Promise<Login> {
  if (source.tls === false) return logInWith(source, undefined);
  if (source.tls) {
    const { ca, cert, key, verify } = source.tls;
    return logInWith(source, { ca, cert, key, rejectUnauthorized: verify, verifyIdentity: verify }).catch((cause) => {
      if (cert || !hasCode(cause, /^ER_ACCESS_DENIED_ERROR$/)) throw cause;
      // MySQL answers a missing certificate as it does a wrong password.
      throw new Error('check the password, or for a user with REQUIRE X509, set tls.cert and tls.key', { cause });
    });
  }
  try {
    return await logInWith(source, { rejectUnauthorized: false });
  } catch (error) {
    if (!hasCode(error, /^HANDSHAKE_NO_SSL_SUPPORT$/)) throw error;
    return logInWith(source, undefined);
  }
}
