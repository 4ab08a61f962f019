import { REFRESH_DEADLINE_MS } from '../../../mcp/limits.js';
import { Lister, LISTS, NO_ITEMS, offers, type ListKind } from '../../../mcp/lists.js';
import { ERROR } from '../../../mcp/protocol.js';
import type { JsonObject } from '../../../snapshot/json.js';
import { valueOf, type LiveItem } from '../../../snapshot/live.js';
import { Refusal } from '../../../trust/refusal.js';
import type { Call } from '../calls.js';
import { ErrorReply } from '../errors.js';
import { withholds, type Ruling } from '../ruling.js';
import { byName } from './admit.js';
import { rebuilt, type Context, type Handler } from './context.js';

/** The whole list goes out as one page, so no cursor of the server's reaches the client. */
export function listOf(kind: Exclude<ListKind, 'resource'>): Handler {
  return listing(kind, async (context, call) => {
    if ((call.params?.cursor ?? null) !== null) throw unknownCursor();
    const { items, ruling } = await checkedList(context, call, kind);
    return {
      [LISTS[kind].field]: [...byName(items).values()]
        .filter((item) => !withholds(ruling, item))
        .map(valueOf),
    };
  });
}

/** What every list shares: the refresh before it, and an empty answer from a proxy that is refusing. */
export function listing(kind: ListKind, fieldsOf: Handler): Handler {
  return async (context, call) => {
    const { gate, upstream, announcer, host } = context;
    const empty: JsonObject = { [LISTS[kind].field]: [] };
    try {
      await gate.beforeDelivery(call);
      if (offers(upstream.handshake?.capabilities, kind))
        return rebuilt(context, call, await fieldsOf(context, call));
      if (announcer.promised(LISTS[kind].capability)) return rebuilt(context, call, empty);
      throw new ErrorReply(ERROR.methodNotFound, 'Method not found');
    } catch (error) {
      if (!host.staysConnected || !(error instanceof Refusal) || error.code === 'unreachable') throw error;
      announcer.refusedQuietly(call, error);
      return rebuilt(context, call, empty);
    }
  };
}

/** Tools and prompts come from the refresh just made. The other kinds are fetched and checked here. */
export async function checkedList(
  { gate, inspector, upstream }: Context,
  call: Call,
  kind: ListKind,
): Promise<{ items: readonly LiveItem[]; ruling: Ruling }> {
  if (kind === 'tool' || kind === 'prompt') {
    const ruling = gate.pass(call, inspector.ruling());
    return { items: inspector.shown[`${kind}s`] ?? NO_ITEMS, ruling };
  }
  const items = await upstream
    .inquireAs(call.envelope)(REFRESH_DEADLINE_MS, (ask) => new Lister(kind).list(ask))
    .catch((error: unknown) => {
      throw gate.unlistable(error);
    });
  return { items, ruling: gate.pass(call, inspector.assess(items, [kind])) };
}

export function unknownCursor(): ErrorReply {
  return new ErrorReply(ERROR.invalidParams, 'This cursor is unknown. List again from the start.');
}
