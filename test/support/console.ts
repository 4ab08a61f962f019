// The two consoles, and a client that keeps cookies and sends forms as a browser does.
import type { Test } from 'tap';
import type { Home } from '../../src/client/home.js';
import { serveLocally } from '../../src/console/local/serve.js';
import { keySigner } from '../../src/signing/signer.js';
import type { Item } from '../../src/snapshot/item.js';
import { encodeSnapshot, type Launch } from '../../src/snapshot/snapshot.js';
import { FIRST, type startRegistry } from './registry.js';

export type TestRegistry = Awaited<ReturnType<typeof startRegistry>>;

export function bytesOf(items: Item[], launch: Launch | null = null): Buffer {
  return encodeSnapshot({ launch, items, uncaptured: [] });
}

export interface Visited {
  status: number;
  url: string;
  headers: Headers;
  html: string;
  /** What a person reads: no tags and no stylesheet. */
  text: string;
  /** The first value of each hidden field. */
  hidden: Record<string, string>;
}

export class Visitor {
  cookie = '';
  #base: string;

  constructor(base: string) {
    this.#base = base;
  }

  get(path: string): Promise<Visited> {
    return this.#send(new URL(path, this.#base), {});
  }

  post(path: string, fields: Record<string, string>, headers?: Record<string, string>): Promise<Visited> {
    const url = new URL(path, this.#base);
    return this.#send(url, {
      method: 'POST',
      body: new URLSearchParams(fields),
      headers: headers ?? { origin: url.origin },
    });
  }

  async #send(url: URL, init: RequestInit): Promise<Visited> {
    const response = await fetch(url, {
      ...init,
      redirect: 'manual',
      headers: { ...init.headers, cookie: this.cookie },
    });
    const html = await response.text();
    this.cookie = response.headers.getSetCookie()[0]?.split(';')[0] ?? this.cookie;
    const location = response.headers.get('location');
    if (location) return this.#send(new URL(location, url), {});
    const base = /<base href="([^"]+)"/.exec(html)?.[1];
    if (base && response.ok) this.#base = new URL(base, url).href;
    const fields = [...html.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].reverse();
    return {
      status: response.status,
      url: url.href,
      headers: response.headers,
      html,
      text: html
        .replace(/<style>[^]*?<\/style>|<\/?(?:bdi|ins|del)\b[^>]*>/g, '')
        .replace(/(?:<[^>]*>|\s)+/g, ' '),
      hidden: Object.fromEntries(fields.map(([, name, value]) => [name, value])),
    };
  }
}

export async function signIn({ url, token }: Pick<TestRegistry, 'url' | 'token'>): Promise<Visitor> {
  const visitor = new Visitor(url);
  await visitor.post('/login', { token });
  return visitor;
}

export async function startLocalConsole(
  t: Test,
  registry: TestRegistry,
  name: string = FIRST,
  home: Home = registry.home(),
) {
  const approver = { name, signer: keySigner(registry.keys[name]) };
  const local = await serveLocally({
    home,
    approver,
    port: 0,
    firstPage: 'requests',
    onDecided: () => undefined,
  });
  t.teardown(local.close);
  return local;
}
