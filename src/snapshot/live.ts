import { itemId, type ItemKind } from './item.js';
import { canonical, nestsDeeperThan, type Json } from './json.js';
import { MAX_ITEM_DEPTH } from './limits.js';
import { deliverablePart, pinnedPart } from './pinned-part.js';

export type PromptArguments = Record<string, string>;

/** An item as a server shows it now, kept as text so that nobody can change it between check and delivery. */
export interface LiveItem {
  readonly kind: ItemKind;
  readonly name: string;
  readonly id: string;
  /** The RFC 8785 form of its pinned part. Undefined when it has none, and then nothing covers it. */
  readonly pinned: string | undefined;
  /** The JSON that a client gets if the item passes. */
  readonly deliverable: string;
  /** Present when this is a prompt's content: the arguments that produced it. */
  readonly arguments?: PromptArguments;
}

export function liveItem(kind: ItemKind, name: string, value: Json, given?: PromptArguments): LiveItem {
  const identity = { kind, name, id: itemId({ kind, name }), ...(given && { arguments: given }) };
  if (nestsDeeperThan(value, MAX_ITEM_DEPTH)) return { ...identity, pinned: undefined, deliverable: 'null' };
  return {
    ...identity,
    pinned: canonicalIfPossible(pinnedPart(kind, value)),
    deliverable: JSON.stringify(deliverablePart(kind, value)),
  };
}

export function valueOf(item: LiveItem): Json {
  return JSON.parse(item.deliverable) as Json;
}

function canonicalIfPossible(value: Json): string | undefined {
  try {
    return canonical(value);
  } catch {
    return undefined;
  }
}
