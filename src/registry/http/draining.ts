import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { DRAIN_MS } from '../limits.js';

const SWEEP_MS = 50;

/** On close, requests under way get a while to finish. Node would also wait for connections that ask nothing. */
export function drainOnClose(app: FastifyInstance): void {
  const { server } = app;
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  app.addHook('preClose', (done) => {
    const deadline = performance.now() + DRAIN_MS;
    const sweep = setInterval(() => {
      server.closeIdleConnections();
      for (const socket of sockets)
        if (socket.bytesRead === 0 || performance.now() > deadline) socket.destroy();
      if (sockets.size === 0) clearInterval(sweep);
    }, SWEEP_MS).unref();
    done();
  });
}
