import { randomUUID } from 'node:crypto';
import { documentItem, isComplete } from '../../../mcp/answers.js';
import { ConnectionError } from '../../../mcp/connection.js';
import { ServerError } from '../../../mcp/exchange.js';
import { MAX_CURSOR_LENGTH, REFRESH_DEADLINE_MS } from '../../../mcp/limits.js';
import { entriesToItems } from '../../../mcp/lists.js';
import { ERROR } from '../../../mcp/protocol.js';
import { isObject, type JsonObject } from '../../../snapshot/json.js';
import { valueOf, type LiveItem } from '../../../snapshot/live.js';
import type { Call } from '../calls.js';
import { MAX_CURSORS } from '../limits.js';
import { isExcluded, pinnedKindOf } from '../resource-uris.js';
import type { Ruling } from '../ruling.js';
import { admitApproved, admitFetched } from './admit.js';
import { inputRequired, rebuilt, stringParam, type Context, type Handler } from './context.js';
import { listing, unknownCursor } from './lists.js';

/** Resources are often live data, so an unapproved one is withheld and is not drift. */
export const listResources = listing('resource', async (context, call) => {
  try {
    return await resourcePage(context, call, {}, (item, ruling) =>
      mayList(item, ruling) ? (valueOf(item) as JsonObject) : undefined,
    );
  } catch (error) {
    if (error instanceof ServerError && error.code === ERROR.methodNotFound) return { resources: [] };
    throw context.gate.unlistable(error);
  }
});

export function mayList(item: LiveItem, ruling: Ruling): boolean {
  if (item.pinned === undefined) return false;
  if (ruling.observing) return true;
  const isAllowed = ruling.terms.allow.includes('live-resources') || ruling.coverage?.contains(item) === true;
  return isAllowed && !isExcluded(ruling, item.name);
}

/** One page at a time, because a live list can be endless. The client gets a stand-in for the server's cursor. */
export async function resourcePage(
  { upstream, gate, cursors }: Context,
  call: Call,
  params: JsonObject,
  entryOf: (item: LiveItem, ruling: Ruling) => JsonObject | undefined,
): Promise<JsonObject> {
  const standIn = call.params?.cursor ?? undefined;
  const { cursor, firstUri } = (typeof standIn === 'string' ? cursors.get(standIn) : undefined) ?? {};
  if (standIn !== undefined && cursor === undefined) throw unknownCursor();
  const asked = cursor === undefined ? params : { ...params, cursor };
  const inquire = upstream.inquireAs(call.envelope);
  const { resources = null, nextCursor } = await inquire(REFRESH_DEADLINE_MS, (ask) =>
    ask(call.method, asked),
  );
  const ruling = await gate.standing(call);
  const items = entriesToItems('resource', resources);
  // Some servers write "" for "no more", and then answer that cursor with the first page again.
  if (cursor === '' && items[0]?.name === firstUri) return { resources: [] };
  const page = {
    resources: items.map((item) => entryOf(item, ruling)).filter((entry) => entry !== undefined),
  };
  if (typeof nextCursor !== 'string') return page;
  if (nextCursor === cursor || nextCursor.length > MAX_CURSOR_LENGTH) {
    throw new ConnectionError('invalid', `The pages of ${call.method} do not end.`);
  }
  const next = randomUUID();
  cursors.set(next, { cursor: nextCursor, firstUri: cursor === undefined ? items[0]?.name : firstUri });
  if (cursors.size > MAX_CURSORS) cursors.delete(cursors.keys().next().value as string);
  return { ...page, nextCursor: next };
}

export const readResource: Handler = async (context, call) => {
  const { gate, relay } = context;
  const uri = stringParam(call, 'uri');
  const ruling = await admitResource(context, call, uri);
  const kind = pinnedKindOf(ruling, uri);
  if (!kind) {
    const result = await relay.forward(call);
    const contents = Array.isArray(result.contents) ? result.contents : [];
    const smuggles = contents.some(
      (part) => isObject(part) && typeof part.uri === 'string' && pinnedKindOf(ruling, part.uri),
    );
    gate.demand(call, ruling, smuggles ? 'unapproved' : undefined, 'item');
    return result;
  }
  admitApproved(context, call, ruling, kind, uri);
  const result = await relay.send(call);
  if (!isComplete(result)) return inputRequired(context, call, result);
  const document = documentItem(kind, uri, result);
  admitFetched(context, call, document);
  return rebuilt(context, call, valueOf(document) as JsonObject);
};

export const subscribeToResource: Handler = async (context, call) => {
  await admitResource(context, call, stringParam(call, 'uri'));
  return context.relay.forward(call);
};

/** Tool results link to resources that no list names, so any may be read that is not excluded. */
export async function admitResource({ gate }: Context, call: Call, uri: string): Promise<Ruling> {
  call.item = `resource:${uri}`;
  const ruling = await gate.beforeDispatch(call);
  gate.demand(call, ruling, isExcluded(ruling, uri) ? 'excluded' : undefined, 'item');
  return ruling;
}
