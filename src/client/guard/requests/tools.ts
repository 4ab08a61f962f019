import type { JsonObject } from '../../../snapshot/json.js';
import { valueOf } from '../../../snapshot/live.js';
import { admitListed } from './admit.js';
import { stringParam, type Handler } from './context.js';

export const callTool: Handler = async (context, call) => {
  const name = stringParam(call, 'name');
  call.item = `tool:${name}`;
  const ruling = await context.gate.beforeDispatch(call);
  const tool = admitListed(context, call, ruling, context.inspector.shown.tools, name);
  const namesHeaders = call.envelope && tool?.deliverable.includes('"x-mcp-header"');
  return context.relay.forward(call, tool && namesHeaders ? (valueOf(tool) as JsonObject) : undefined);
};
