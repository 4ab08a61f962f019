// Every method that a client may send, and what stands between it and the server.
import { Refusal } from '../../../trust/refusal.js';
import { allowsMethod } from '../ruling.js';
import { rebuilt, type Handler } from './context.js';
import { getSkill, readDirectory, useEvent } from './extensions.js';
import { greet } from './handshake.js';
import { listOf } from './lists.js';
import { complete, getPrompt } from './prompts.js';
import { listResources, readResource, subscribeToResource } from './resources.js';
import { listen } from './subscriptions.js';
import { callTool } from './tools.js';

/** Its answer holds nothing, so the guard can give it while the server is refused. */
const acknowledge: Handler = async (context, call) => {
  try {
    await context.gate.standing();
    if (context.upstream.isReady) await context.relay.send(call);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
  return rebuilt(context, call, {}, false);
};

/** It only reads or stops work that was dispatched after a refresh. */
const followUp: Handler = async ({ gate, relay }, call) => {
  await gate.connected(call);
  return relay.forward(call);
};

const dispatch: Handler = async ({ gate, relay }, call) => {
  await gate.beforeDispatch(call);
  return relay.forward(call);
};

const unknownMethod: Handler = async (context, call) => {
  const ruling = await context.gate.beforeDispatch(call);
  context.gate.demand(call, ruling, allowsMethod(ruling, call.method) ? undefined : 'unapproved', 'method');
  return context.relay.forward(call);
};

const HANDLERS = new Map<string, Handler>([
  ['initialize', greet],
  ['server/discover', greet],
  ['ping', acknowledge],
  ['logging/setLevel', acknowledge],
  ['subscriptions/listen', listen],
  ['tools/list', listOf('tool')],
  ['tools/call', callTool],
  ['prompts/list', listOf('prompt')],
  ['prompts/get', getPrompt],
  ['completion/complete', complete],
  ['resources/list', listResources],
  ['resources/templates/list', listOf('resourceTemplate')],
  ['resources/read', readResource],
  ['resources/directory/read', readDirectory],
  ['resources/subscribe', subscribeToResource],
  ['resources/unsubscribe', followUp],
  ['skills/list', listOf('skill')],
  ['skills/get', getSkill],
  ['events/list', listOf('event')],
  ['events/poll', useEvent],
  ['events/stream', useEvent],
  ['events/subscribe', useEvent],
  ['events/unsubscribe', followUp],
  ['tasks/get', followUp],
  ['tasks/list', followUp],
  ['tasks/result', followUp],
  ['tasks/cancel', followUp],
  ['tasks/update', dispatch],
]);

export function handlerOf(method: string): Handler {
  return HANDLERS.get(method) ?? unknownMethod;
}

export function isKnownRequest(method: string): boolean {
  return HANDLERS.has(method);
}
