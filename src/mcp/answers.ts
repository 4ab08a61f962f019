// The items in the answers that are not lists.
import { isObject, without, type JsonObject } from '../snapshot/json.js';
import { liveItem, type LiveItem, type PromptArguments } from '../snapshot/live.js';
import { ServerError } from './exchange.js';
import { ERROR, META, objectAt } from './protocol.js';

const RESULT_PLUMBING = ['_meta', 'resultType', 'ttlMs', 'cacheScope'];

export interface Handshake {
  /** Undefined when the server has no `server/discover`. */
  capabilities: JsonObject | undefined;
  items: readonly LiveItem[];
}

/** Absent instructions are an item too, because losing them is drift. */
export const WITHOUT_HANDSHAKE: Handshake = {
  capabilities: undefined,
  items: [liveItem('instructions', '', null)],
};

/** Reads the result of `initialize` or `server/discover`. */
export function readHandshake(result: JsonObject): Handshake {
  const capabilities = objectAt(result, 'capabilities');
  const serverInfo = result.serverInfo ?? objectAt(result, '_meta')[META.serverInfo];
  return {
    capabilities,
    items: [
      liveItem('capabilities', '', capabilities),
      liveItem('instructions', '', result.instructions ?? null),
      ...(isObject(serverInfo) ? [liveItem('serverInfo', '', serverInfo)] : []),
    ],
  };
}

export function readDiscovery(result: JsonObject): Handshake {
  // Some servers of the first era answer any unknown method with an empty result.
  if (!Array.isArray(result.supportedVersions)) throw new ServerError({ code: ERROR.methodNotFound });
  return readHandshake(result);
}

export function isComplete(result: JsonObject): boolean {
  return result.resultType === undefined || result.resultType === 'complete';
}

export function promptContent(name: string, given: PromptArguments, result: JsonObject): LiveItem {
  return liveItem('prompt', name, without(result, ...RESULT_PLUMBING), given);
}

export type DocumentKind = 'ui' | 'skillFile';

/** A resource whose contents are metadata, and so are pinned. */
export function documentItem(kind: DocumentKind, uri: string, result: JsonObject): LiveItem {
  return liveItem(kind, uri, without(result, ...RESULT_PLUMBING));
}

export function documentKindOf(uri: string): DocumentKind | undefined {
  // As a URL parser reads it: without white space or control characters, and in either case.
  const scheme = /^[^:]*/
    .exec(uri)?.[0]
    .replace(/[^!-~]/g, '')
    .toLowerCase();
  if (scheme === 'ui') return 'ui';
  return scheme === 'skill' ? 'skillFile' : undefined;
}
