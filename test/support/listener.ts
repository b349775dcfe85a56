import { once } from 'node:events';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A loopback port that accepts connections and never answers; with `hangUp`, it drops each at once. */
export async function listener({ hangUp = false } = {}) {
  const sockets = [];
  const server = createServer((socket) => {
    sockets.push(socket.on('error', () => {}));
    if (hangUp) socket.resetAndDestroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    for (const socket of sockets) socket.destroy();
    server.close();
  };
  onTestFinished(close);
  return { address: `127.0.0.1:${server.address().port}`, sockets, close };
}

/** The address of a server that has gone down. */
export async function stoppedServer() {
  const { address, close } = await listener();
  close();
  return address;
}
