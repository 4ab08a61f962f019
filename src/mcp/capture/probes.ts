import { canonical, isObject, type JsonObject } from '../../snapshot/json.js';
import { valueOf, type LiveItem, type PromptArguments } from '../../snapshot/live.js';
import { MAX_ARGUMENTS, MAX_OPTIONAL_ARGUMENTS } from '../limits.js';
import { isName } from '../lists.js';

/** Fixed, so that the digest is; and plain, so that quoting and escaping leave it as it is. */
function marker(index: number): string {
  return `toolvouch${index}probe`;
}

export function isMarker(text: string): boolean {
  return /^toolvouch\d+probe$/.test(text);
}

/** The sample values in a signed probe, without which the server may give no content. */
export function sampleIn(probe: PromptArguments = {}): PromptArguments {
  return Object.fromEntries(Object.entries(probe).filter(([, value]) => !isMarker(value)));
}

/** The arguments with which to fetch a prompt: markers, alone and around each sample, for each subset of the optional ones. */
export function argumentSets(prompt: LiveItem, samples: readonly PromptArguments[]): PromptArguments[] {
  const listed = (valueOf(prompt) as JsonObject | null)?.arguments;
  const declared = (Array.isArray(listed) ? listed : [])
    .slice(0, MAX_ARGUMENTS)
    .flatMap((argument, index) =>
      isObject(argument) && isName(argument.name)
        ? [{ entry: [argument.name, marker(index)] as const, required: argument.required === true }]
        : [],
    );
  const required = declared.filter((argument) => argument.required).map(({ entry }) => entry);
  const optional = declared.filter((argument) => !argument.required).map(({ entry }) => entry);
  const sets = [{}, ...samples].flatMap((sample) =>
    subsets(optional).map((subset) => ({ ...Object.fromEntries([...required, ...subset]), ...sample })),
  );
  return [...new Map(sets.map((set) => [canonical(set), set])).values()];
}

/** The empty subset comes first, so the signed probe is the simplest that works. */
function subsets<T>(members: T[]): T[][] {
  if (members.length > MAX_OPTIONAL_ARGUMENTS) return [[], ...members.map((member) => [member]), members];
  return members.reduce<T[][]>((sets, member) => [...sets, ...sets.map((set) => [...set, member])], [[]]);
}
