import { itemId, type ItemKind } from '../../../snapshot/item.js';
import type { LiveItem } from '../../../snapshot/live.js';
import type { Call } from '../calls.js';
import { itemCode, type Ruling } from '../ruling.js';
import type { Context } from './context.js';

const indexes = new WeakMap<readonly LiveItem[], Map<string, LiveItem>>();

/** Where a server lists a name twice, the first counts, as it does in the list that the client got. */
export function byName(items: readonly LiveItem[]): ReadonlyMap<string, LiveItem> {
  let index = indexes.get(items);
  if (!index) {
    indexes.set(items, (index = new Map<string, LiveItem>()));
    for (const item of items) if (!index.has(item.name)) index.set(item.name, item);
  }
  return index;
}

/** Lets a call name an item only if the server lists it now and the ruling allows it. */
export function admitListed(
  { gate }: Context,
  call: Call,
  ruling: Ruling,
  listed: readonly LiveItem[] | undefined,
  name: string,
): LiveItem | undefined {
  const item = listed && byName(listed).get(name);
  gate.demand(call, ruling, itemCode(ruling, call.item) ?? (item ? undefined : 'unapproved'), 'item');
  return item;
}

/** The same for an item that is fetched by name: the approval must hold it. */
export function admitApproved(
  { gate }: Context,
  call: Call,
  ruling: Ruling,
  kind: ItemKind,
  name: string,
): void {
  call.item = itemId({ kind, name });
  const code = itemCode(ruling, call.item) ?? (ruling.coverage?.names(call.item) ? undefined : 'unapproved');
  gate.demand(call, ruling, code, 'item');
}

/** Checks an item that was fetched by name, on its way to the client. */
export function admitFetched({ gate, inspector }: Context, call: Call, item: LiveItem): void {
  const ruling = gate.pass(call, inspector.assess([item]));
  gate.demand(call, ruling, itemCode(ruling, item.id), 'item');
}
