import type { Connect, Surroundings } from '../../mcp/target.js';
import type { RequestId } from '../../mcp/protocol.js';
import type { JsonObject } from '../../snapshot/json.js';
import type { Digest, Launch } from '../../snapshot/snapshot.js';
import type { Refusal } from '../../trust/refusal.js';
import type { StandingSource } from '../standing.js';
import type { UseRecorder } from '../use.js';
import type { View } from './ruling.js';

/** Where a guard files what it could not allow. */
export interface RequestDesk {
  file(snapshot: Uint8Array): Promise<unknown>;
  /** The page of one request, or of the server's requests. */
  url(digest?: Digest): string;
}

/** A guard's links to the registry. Only `standing` bears on a ruling. */
export interface GuardServices {
  standing: StandingSource;
  requests?: RequestDesk;
  uses?: UseRecorder;
}

/** What the library and the proxy each give the guard. */
export interface GuardHost {
  server: string;
  services: GuardServices;
  surroundings: Surroundings;
  /** The launch that an approval must name before `connect` is called. Undefined when the application owns it. */
  launch: Launch | undefined;
  /** Answer the handshake and the lists while refusing, so that an editor keeps the connection. */
  staysConnected: boolean;
  /** Given where several guards serve one server in turn, so that it cannot end a halt by ending the session. */
  held?: Set<View>;
  connect: Connect;
  /** A message for the client that is not the response to one of its requests. */
  deliver(message: JsonObject, relatedTo?: RequestId): void;
  /** The server as a whole is now refused, or with undefined, allowed again. */
  changed?(refusal: Refusal | undefined): void;
  /** The server is gone. */
  ended(refusal: Refusal): void;
}
