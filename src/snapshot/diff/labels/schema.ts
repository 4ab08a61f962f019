import { isObject, type Json } from '../../json.js';
import { member } from '../fields.js';
import type { FieldEdit, Path } from '../model.js';

/** What MCP assumes of a tool that does not say. */
const HINT_DEFAULTS = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
};

/** Calls `visit` for a value and all that it holds, with the last two steps that lead to each. */
export function walk(
  value: Json | undefined,
  [parent, key]: (Path[number] | undefined)[],
  visit: (value: Json, key: Path[number] | undefined, parent: Path[number] | undefined) => void,
): void {
  if (value === undefined) return;
  visit(value, key, parent);
  if (Array.isArray(value)) value.forEach((child, index) => walk(child, [key, index], visit));
  else if (isObject(value)) for (const name of Object.keys(value)) walk(value[name], [key, name], visit);
}

function lastSteps(path: Path): (Path[number] | undefined)[] {
  return [path.at(-2), path.at(-1)];
}

export function outsideReferences({ path, after }: FieldEdit): string[] {
  const found: string[] = [];
  walk(after, lastSteps(path), (value, key) => {
    if ((key === '$ref' || key === '$dynamicRef') && typeof value === 'string' && !value.startsWith('#')) {
      found.push(value);
    }
  });
  return found;
}

export function changedHints({ path, before, after }: FieldEdit): string[] {
  return Object.entries(HINT_DEFAULTS).flatMap(([hint, assumed]) => {
    const steps = ['value', 'annotations', hint];
    if (!path.every((step, index) => step === steps[index])) return [];
    const [old, now] = [before, after].map((side) =>
      JSON.stringify(steps.slice(path.length).reduce(member, side) ?? assumed),
    );
    return old === now ? [] : [`${hint} from ${old ?? ''} to ${now ?? ''}`];
  });
}

/** The parameters of a tool, at any depth, or the arguments of a prompt, that one side of an edit holds. */
export function parametersIn(path: Path, side: Json | undefined): Set<string> {
  const names = new Set<string>();
  if (path[0] !== 'value' || ![undefined, 'inputSchema', 'arguments'].includes(path[1] as string))
    return names;
  walk(side, lastSteps(path), (value, key, parent) => {
    const name = parent === 'arguments' ? member(value, 'name') : parent === 'properties' ? key : undefined;
    if (typeof name === 'string') names.add(name);
  });
  if (path[1] === 'arguments' && path[3] === 'name' && typeof side === 'string') names.add(side);
  return names;
}

/** Every key and string on one side of an edit, as separate sentences. */
export function textOf(path: Path, side: Json | undefined): string {
  const texts: string[] = [];
  walk(side, [undefined, path.at(-1)], (value, key) => {
    if (typeof key === 'string') texts.push(key);
    if (typeof value === 'string') texts.push(value);
  });
  return texts.join(' .\n');
}
