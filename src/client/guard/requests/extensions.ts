// The skills and events extensions.
import { isComplete } from '../../../mcp/answers.js';
import type { JsonObject } from '../../../snapshot/json.js';
import { liveItem, valueOf, type LiveItem } from '../../../snapshot/live.js';
import { isExcluded } from '../resource-uris.js';
import type { Ruling } from '../ruling.js';
import { admitApproved, admitFetched, admitListed } from './admit.js';
import { inputRequired, rebuilt, stringParam, type Handler } from './context.js';
import { checkedList } from './lists.js';
import { admitResource, mayList, resourcePage } from './resources.js';

export const getSkill: Handler = async (context, call) => {
  const uri = stringParam(call, 'uri');
  admitApproved(context, call, await context.gate.beforeDispatch(call), 'skill', uri);
  const result = await context.relay.send(call);
  if (!isComplete(result)) return inputRequired(context, call, result);
  const skill = liveItem('skill', uri, result.skill ?? null);
  admitFetched(context, call, skill);
  return rebuilt(context, call, { skill: valueOf(skill) });
};

export const readDirectory: Handler = async (context, call) => {
  const uri = stringParam(call, 'uri');
  await admitResource(context, call, uri);
  return rebuilt(context, call, await resourcePage(context, call, { uri }, directoryEntry));
};

/** An entry that is not pinned itself, but is a pinned file or a folder of one, is rebuilt from its URI. */
function directoryEntry(item: LiveItem, ruling: Ruling): JsonObject | undefined {
  if (mayList(item, ruling)) return valueOf(item) as JsonObject;
  if (isExcluded(ruling, item.name)) return undefined;
  const path = item.name.replace(/\/$/, '');
  const entry = { uri: item.name, name: path.slice(path.lastIndexOf('/') + 1) };
  if (ruling.coverage?.names(`skillFile:${item.name}`)) return entry;
  const isFolder = ruling.coverage?.idsOf('skillFile').some((id) => id.startsWith(`skillFile:${path}/`));
  return isFolder ? { ...entry, mimeType: 'inode/directory' } : undefined;
}

export const useEvent: Handler = async (context, call) => {
  const name = stringParam(call, 'name');
  call.item = `event:${name}`;
  await context.gate.beforeDispatch(call);
  const { items, ruling } = await checkedList(context, call, 'event');
  admitListed(context, call, ruling, items, name);
  return context.relay.forward(call);
};
