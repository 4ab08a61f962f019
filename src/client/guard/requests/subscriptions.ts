import { META, objectAt } from '../../../mcp/protocol.js';
import { Refusal } from '../../../trust/refusal.js';
import { isExcluded } from '../resource-uris.js';
import { rebuilt, type Handler } from './context.js';

/** While the server is refused the guard keeps the subscription itself, so that it can announce the approval on it. */
export const listen: Handler = async (context, call) => {
  const { gate, inspector, relay, announcer, upstream } = context;
  for (;;) {
    const isAllowed = await gate.connected().then(
      () => !upstream.bridged,
      (error: unknown) => {
        if (error instanceof Refusal) return false;
        throw error;
      },
    );
    if (isAllowed || call.cancelled) break;
    announcer.acknowledge(call);
    await announcer.nextChange(call);
  }
  const { resourceSubscriptions: uris } = objectAt(call.params, 'notifications');
  const ruling = inspector.ruling();
  const namesExcluded =
    Array.isArray(uris) && uris.some((uri) => typeof uri === 'string' && isExcluded(ruling, uri));
  if (namesExcluded) gate.demand(call, ruling, 'excluded', 'item');
  await relay.send(call);
  return rebuilt(context, call, { _meta: { [META.subscriptionId]: call.id } }, false);
};
