import type { JsonObject } from '../snapshot/json.js';

export interface CommandTarget {
  command: string;
  args?: string[];
  cwd?: string;
  /** Added to this process's environment. No `TOOLVOUCH_*` variable reaches the server. */
  env?: Record<string, string>;
}

export interface UrlTarget {
  url: string;
  headers?: Record<string, string>;
  /** Where OAuth tokens are kept, and the client to use where a server refuses open registration. */
  oauth?: { folder: string; clientId?: string; clientSecret?: string; scope?: string; callbackPort?: number };
}

/** A server to start or to contact. */
export type Target = CommandTarget | UrlTarget;

/** Something went wrong between here and the server. The message is ours: it quotes neither the server nor a secret. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';

  constructor(
    /** `invalid`: the server broke a limit or the framing. */
    readonly code: 'unreachable' | 'invalid',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export interface ConnectionEvents {
  /**
   * One parsed JSON value, not yet known to be JSON-RPC. It may share parts with an earlier one, so it is read-only.
   * `during` is the id of the request on whose response stream it came, where the transport has such streams.
   */
  message(value: unknown, during?: number): void;
  /** A request will get no response, though the connection lives on. */
  failed(id: number, error: Error): void;
  /** The server is gone. Called at most once, and not after `close()`. */
  closed(error: ConnectionError): void;
}

export interface SendOptions {
  /** For `tools/call`: the checked tool, from which HTTP builds `Mcp-Param-*` headers. */
  tool?: JsonObject;
  /** What an SDK client passed to `send`, for the SDK transport underneath. */
  native?: unknown;
}

/** A pipe of JSON-RPC messages to one server. Every request on it has an integer id that toolvouch chose. */
export interface Connection {
  /** Never throws and never blocks: trouble arrives as `failed` or `closed`. */
  send(message: JsonObject, options?: SendOptions): void;
  /** Settles while a person signs in, so that deadlines can wait for them. Undefined at other times. */
  signingIn?(): Promise<void> | undefined;
  /** The access tokens that it has sent, which a server might echo in its metadata. */
  secrets?(): string[];
  /** For a transport that does not read the revision from the handshake by itself. */
  setProtocolVersion?(version: string): void;
  close(): Promise<void>;
}
