// Every string in a snapshot is a template. `⟦name⟧` is a slot, and `⟦⟧` is a literal `⟦`.
import { mapStrings, type Json } from './json.js';

const SLOT = /⟦([^⟦⟧]*)⟧/g;

/** Values by slot name. */
export interface SlotValues {
  get(name: string): string | undefined;
}

export function slot(name: string): string {
  return `⟦${name}⟧`;
}

export function argumentSlotName(argument: string): string {
  return `arg:${argument.replace(/[%⟦⟧]/g, encodeURIComponent)}`;
}

export function escapeText(text: string): string {
  return text.replaceAll('⟦', '⟦⟧');
}

/** A template cut at its slots: literal text at the even positions, and slot names at the odd ones. */
export function splitTemplate(template: string): string[] {
  const parts = [''];
  template.split(SLOT).forEach((part, index) => {
    if (index % 2 === 1 && part !== '') parts.push(part, '');
    else parts.push(`${parts.pop() ?? ''}${index % 2 === 1 ? '⟦' : part}`);
  });
  return parts;
}

export function slotNames(template: Json): string[] {
  const names = new Set<string>();
  mapStrings(template, (text) => {
    for (const [, name] of text.matchAll(SLOT)) if (name) names.add(name);
    return text;
  });
  return [...names].sort();
}

/** Fills in one pass, so a value that looks like a slot stays text. Undefined when a slot has no value. */
export function fill(template: Json, values: SlotValues): Json | undefined {
  const unfilled: string[] = [];
  const filled = mapStrings(template, (text) =>
    text.replace(SLOT, (_slot, name: string) => {
      const value = name === '' ? '⟦' : values.get(name);
      if (value === undefined) unfilled.push(name);
      return value ?? '';
    }),
  );
  return unfilled.length === 0 ? filled : undefined;
}

/**
 * The template that `fill` turns back into `value`, with a slot wherever one of `values` stands.
 * A value inside a longer word stays text, unless `isUnmistakable` says that it cannot be there by chance.
 */
export function toTemplate(
  value: Json,
  values: ReadonlyMap<string, string>,
  isUnmistakable: (text: string) => boolean = () => false,
): Json {
  const names = new Map([...values].filter(([, text]) => text !== '').map(([name, text]) => [text, name]));
  const longestFirst = [...names.keys()]
    .sort((a, b) => b.length - a.length)
    .map((text) =>
      isUnmistakable(text) ? escapePattern(text) : `(?<![\\w-])${escapePattern(text)}(?![\\w-])`,
    );
  const pattern = new RegExp([...longestFirst, '⟦'].join('|'), 'g');
  return mapStrings(value, (text) => text.replace(pattern, (match) => slot(names.get(match) ?? '')));
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}
