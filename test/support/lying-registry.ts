// A registry on loopback that holds the real log key. It is honest until a test tells it to lie.
import { once } from 'node:events';
import { mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { answerConsistency } from '../../src/log/prove.js';
import { openSubmission } from '../../src/trust/verify-bundle.js';
import { formatTrust, trustFor } from '../../src/trust/trust-file.js';
import { Ledger } from './ledger.js';

export class LyingRegistry {
  /** Replace it to lie about a server. */
  status = (server) => this.ledger.status(server);
  /** Answers by `METHOD /path`, tried before the honest ones. Each takes the URL and the parsed body, and returns JSON or bytes. */
  routes = {};
  /** `up`, `down` (drops connections), `hanging`, `no-streams` or `buffering` (holds a stream's events back). */
  network = 'up';
  /** The path of each request. */
  requests = [];
  streams = new Map();
  url;
  trust;
  #server = createServer((request, response) =>
    this.#serve(request, response).catch(() => response.writeHead(500).end()),
  );

  constructor(readonly ledger) {}

  async listen(t) {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    t.teardown(() => this.#server.close().closeAllConnections());
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    this.trust = trustFor(this.url, this.ledger.policy);
    return this;
  }

  /** A new home that pins the first policy's root keys. */
  home(t) {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'toolvouch-')));
    // A guard that was just closed may still be writing its cache, and only this form of rm lists the folder again.
    t.teardown(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));
    writeFileSync(join(folder, 'trust.json'), formatTrust(this.trust));
    writeFileSync(join(folder, 'token'), 'any-token');
    return folder;
  }

  /** Sends each open stream its server's status. */
  push() {
    for (const [response, server] of this.streams) this.#send(response, server);
  }

  setNetwork(network) {
    this.network = network;
    this.#server.closeAllConnections();
  }

  #send(response, server) {
    response.write(`event: status\ndata: ${JSON.stringify(this.status(server))}\n\n`);
  }

  async #serve(request, response) {
    const url = new URL(request.url, this.url);
    this.requests.push(url.pathname);
    if (this.network === 'down') return request.socket.destroy();
    if (this.network === 'hanging') return;
    const [, streamed] = /^\/v1\/servers\/([^/]+)\/status\/stream$/.exec(url.pathname) ?? [];
    if (streamed) return this.#stream(response, streamed);
    const body = request.headers['content-type'] === 'application/json' ? await json(request) : undefined;
    const lie = this.routes[`${request.method} ${url.pathname}`];
    const answer = await (lie ? lie(url, body, response) : this.#answer(url, body));
    if (response.writableEnded) return;
    if (answer === undefined) response.writeHead(404).end();
    else response.end(Buffer.isBuffer(answer) ? answer : JSON.stringify(answer));
  }

  #stream(response, server) {
    if (this.network === 'no-streams') return response.writeHead(502).end();
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    if (this.network === 'buffering') return;
    this.streams.set(response, server);
    response.on('close', () => this.streams.delete(response));
    this.#send(response, server);
  }

  #answer({ pathname, searchParams }, body) {
    const { ledger } = this;
    const [, , collection, name] = pathname.split('/').map(decodeURIComponent);
    const number = (key) => Number(searchParams.get(key));
    if (pathname.endsWith('/status')) return this.status(name);
    if (collection === 'snapshots') return ledger.snapshots.get(name);
    if (collection === 'policies') return { items: ledger.policies.slice(number('after')), next: null };
    if (name === 'consistency') return answerConsistency(number('from'), number('to'), ledger.log.hashOf);
    if (collection === 'statements') {
      const record = ledger.append(openSubmission(body, ledger.policy, new Date()).entry);
      return { index: record.index, kind: record.decision.kind, bundle: ledger.bundle(record) };
    }
    return undefined;
  }
}

/** `options` are those of `Ledger`. */
export async function lyingRegistry(t, options = {}) {
  const registry = await new LyingRegistry(new Ledger(options)).listen(t);
  return { registry, ledger: registry.ledger, home: registry.home(t) };
}
