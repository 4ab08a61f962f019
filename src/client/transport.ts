// The library's host of the guard: one structural wrapper for the transports of every SDK.
import { ConnectionError } from '../mcp/connection.js';
import { isObject, type JsonObject } from '../snapshot/json.js';
import { Guard } from './guard/guard.js';
import type { GuardServices } from './guard/host.js';
import { homeOf } from './home.js';
import { connectTransport, transportFailure, type Transport } from './sdk-connection.js';
import { openServices } from './services.js';
import type { StandingSource } from './standing.js';
import { surroundingsOfTransport } from './transport-facts.js';

export interface GuardOptions {
  /** The server's name in the registry. */
  server: string;
  /** The folder that holds `trust.json`. The default is `TOOLVOUCH_HOME`, or the platform's config folder. */
  home?: string;
  /** The server's working directory, where it is neither this process's nor set on an SDK stdio transport. */
  cwd?: string;
  /** In place of the registry, for an application's own tests: see `toolvouch/testing`. */
  approvals?: StandingSource;
}

/** What an SDK client reads from a transport, or sets on it, besides messages. */
const SHARED = [
  'sessionId',
  'protocolVersion',
  'hasPerRequestStream',
  'supportsProtocolVersionDiscovery',
  'supportsMcpToolParameterHeaders',
  'pid',
  'stderr',
] as const;
const FORWARDED = [
  'setProtocolVersion',
  'setSupportedProtocolVersions',
  'finishAuth',
  'terminateSession',
] as const;

export type Guarded<T> = Pick<
  T,
  keyof T & (keyof Transport | (typeof SHARED)[number] | (typeof FORWARDED)[number])
>;

/** Wraps a transport that is not yet started. A refused request rejects with a `Refusal`. */
export function guard<T extends Transport>(transport: T, options: GuardOptions): Guarded<T> {
  const { server, home, approvals } = options;
  if (approvals) return guardWith(transport, options, { standing: approvals });
  return guardWith(transport, options, openServices(server, homeOf(home)));
}

export function guardWith<T extends Transport>(
  transport: T,
  options: GuardOptions,
  services: GuardServices,
): Guarded<T> {
  const { server } = options;
  const outer: Transport = {
    onmessage: transport.onmessage,
    onclose: transport.onclose,
    onerror: transport.onerror,
    start: () => transport.start().catch((error: unknown) => Promise.reject(transportFailure(error))),
    send: (message, native) => send(message, native),
    async close() {
      await filter.close();
      await transport.close();
    },
  };
  const deliver = (message: JsonObject): void => {
    try {
      outer.onmessage?.(message as never);
    } catch (error) {
      outer.onerror?.(error as Error);
    }
  };
  const { connect, lose } = connectTransport(transport);
  const filter = new Guard({
    server,
    services,
    surroundings: surroundingsOfTransport(transport, options.cwd),
    launch: undefined,
    staysConnected: false,
    connect,
    deliver,
    ended: () => undefined,
  });
  transport.onmessage = undefined;
  transport.onerror = (error) => outer.onerror?.(transportFailure(error));
  transport.onclose = () => {
    lose(new ConnectionError('unreachable', 'The connection was closed.'));
    // After the open requests have been refused, so that their callers get the typed error.
    setImmediate(() => void filter.close());
    outer.onclose?.();
  };

  async function send(message: unknown, native: unknown): Promise<void> {
    if (Array.isArray(message)) {
      await Promise.all(message.map((member) => send(member, native)));
      return;
    }
    const signal = (native as { requestSignal?: AbortSignal } | undefined)?.requestSignal;
    if (signal && isObject(message))
      signal.addEventListener('abort', () => filter.cancel(message.id), { once: true });
    const response = await filter.handle(message, native);
    if (response) deliver(response);
  }

  return mirror(transport, outer) as Guarded<T>;
}

function mirror(inner: object, outer: object): object {
  const source = inner as Record<string, unknown>;
  for (const name of SHARED.filter((shared) => shared in inner || shared === 'sessionId')) {
    Object.defineProperty(outer, name, {
      get: () => source[name],
      set: (value: unknown) => Reflect.set(source, name, value),
    });
  }
  for (const name of FORWARDED) {
    const method = source[name];
    if (typeof method === 'function')
      Object.defineProperty(outer, name, { value: method.bind(inner) as unknown });
  }
  return outer;
}
