import { isComplete, promptContent } from '../../../mcp/answers.js';
import { REFRESH_DEADLINE_MS } from '../../../mcp/limits.js';
import { objectAt } from '../../../mcp/protocol.js';
import type { JsonObject } from '../../../snapshot/json.js';
import { valueOf, type LiveItem, type PromptArguments } from '../../../snapshot/live.js';
import type { Call } from '../calls.js';
import { Prober } from '../reading.js';
import { itemCode } from '../ruling.js';
import { admitApproved, admitFetched, admitListed } from './admit.js';
import { inputRequired, rebuilt, stringParam, type Context, type Handler } from './context.js';

export const getPrompt: Handler = async (context, call) => {
  const { gate, inspector, relay } = context;
  const name = stringParam(call, 'name');
  call.item = `prompt:${name}`;
  const before = await gate.beforeDispatch(call);
  admitListed(context, call, before, inspector.shown.prompts, name);
  if (before.coverage?.unpinsContent(call.item)) return relay.forward(call);

  const given = argumentsOf(call);
  const result = await relay.send(call);
  if (!isComplete(result)) return inputRequired(context, call, result);
  const content = promptContent(name, given, result);
  const ruling = await gate.standing(call);
  gate.demand(call, ruling, itemCode(ruling, call.item), 'item');
  if (!ruling.coverage?.contains(content)) await refuseMismatch(context, call, content);
  return rebuilt(context, call, valueOf(content) as JsonObject, false);
};

/** The arguments may only have taken a branch that nobody captured. It is drift if the signed probe has changed too. */
async function refuseMismatch(context: Context, call: Call, { id, name }: LiveItem): Promise<void> {
  const { gate, inspector, upstream } = context;
  const signed = inspector.ruling().coverage?.probeOf(id);
  if (signed) {
    const probe = { id, name, arguments: signed };
    const content = await upstream
      .inquireAs(call.envelope, false)(REFRESH_DEADLINE_MS, (ask) => new Prober(probe).fetch(ask))
      .catch(() => undefined);
    if (content) admitFetched(context, call, content);
  }
  gate.demand(call, inspector.ruling(), 'changed', 'content');
}

function argumentsOf({ params }: Call): PromptArguments {
  const entries = Object.entries(objectAt(params, 'arguments'));
  return Object.fromEntries(
    entries.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
}

export const complete: Handler = async (context, call) => {
  const { type, name, uri } = objectAt(call.params, 'ref');
  const ruling = await context.gate.beforeDispatch(call);
  if (type === 'ref/prompt' && typeof name === 'string') {
    call.item = `prompt:${name}`;
    admitListed(context, call, ruling, context.inspector.shown.prompts, name);
  } else {
    const target = type === 'ref/resource' && typeof uri === 'string' ? uri : '';
    admitApproved(
      context,
      call,
      ruling,
      ruling.coverage?.names(`resource:${target}`) ? 'resource' : 'resourceTemplate',
      target,
    );
  }
  return context.relay.forward(call);
};
