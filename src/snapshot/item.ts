import type { Json } from './json.js';

/** `serverInfo`, `capabilities` and `instructions` have the empty name. `ui` and `skillFile` are a resource's contents. */
export const ITEM_KINDS = [
  'serverInfo',
  'capabilities',
  'instructions',
  'tool',
  'prompt',
  'resource',
  'resourceTemplate',
  'ui',
  'skill',
  'skillFile',
  'event',
] as const;
export type ItemKind = (typeof ITEM_KINDS)[number];

export interface PromptContent {
  /** The arguments with which a guard fetches the prompt to see whether it changed. */
  probe: Record<string, string>;
  /** Whole `prompts/get` results, with slots for the caller's arguments. */
  templates: Json[];
}

/** One piece of metadata. Its strings are templates: see slots.ts. */
export interface Item {
  kind: ItemKind;
  name: string;
  value: Json;
  /** For a prompt whose content is pinned. */
  content?: PromptContent;
}

/** How people and terms name an item: `tool:search`, `instructions`. An item's variants share it. */
export function itemId({ kind, name }: Pick<Item, 'kind' | 'name'>): string {
  return name === '' ? kind : `${kind}:${name}`;
}
