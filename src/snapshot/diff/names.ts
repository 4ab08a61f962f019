// How a diff names things. Anything unusual is quoted, so that no name reads as two, or as our own words.
import { HIDDEN_CHARACTER } from '../hidden.js';
import type { Launch, Uncaptured } from '../snapshot.js';
import type { Change, Edit, Path, SnapshotDiff, Subject } from './model.js';

export const LAUNCH_ID = 'launch';

/** What one line of a diff shows as a code point. More accents than any script uses climb over other lines. */
export const SPELLED_OUT = new RegExp(`${HIDDEN_CHARACTER.source}|[\\t\\n]|(?<=\\p{M}{4})\\p{M}`, 'gu');

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

export function keyName(key: string): string {
  return /^[A-Za-z_$][\w$-]*$/.test(key) ? key : JSON.stringify(key);
}

export function idName(id: string): string {
  return /^[\w.:/@{}-]+$/.test(id) ? id : JSON.stringify(id);
}

export function subjectName({ id, note }: Subject): string {
  return note === undefined ? idName(id) : `${idName(id)} (${note})`;
}

/** `inputSchema.properties.path`. Our own parts of an item stand in brackets: `(template 1).messages`. */
export function fieldName([root, ...steps]: Path): string {
  const join = (start: string, rest: Path): string =>
    rest.reduce<string>((name, step) => {
      if (typeof step === 'number') return `${name}[${step}]`;
      return name === '' ? keyName(step) : `${name}.${keyName(step)}`;
    }, start);
  if (root === 'value') return join('', steps) || '(whole value)';
  const [part, index] = steps;
  if (part === 'templates' && typeof index === 'number')
    return join(`(template ${index + 1})`, steps.slice(2));
  return join(`(${part ?? 'pinned content'})`, steps.slice(1));
}

export function editName({ field, affix }: Edit): string {
  return affix === undefined ? field : `${field} (${affix} to each)`;
}

export function launchLine(launch: Launch): string {
  if ('url' in launch) return launch.url;
  return [launch.command, ...launch.args]
    .map((word) => (/^[\w⟦⟧@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ');
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? noun : plural}`;
}

/** `29 tools`, for a change with several subjects. */
export function groupName({ subjects }: Change): string {
  const kinds = new Set(subjects.map(({ id }) => id.split(':', 1)[0]));
  const kind = ['tool', 'prompt', 'resource'].find((plain) => kinds.size === 1 && kinds.has(plain));
  return counted(subjects.length, kind ?? 'item');
}

export function countsLine({ counts }: SnapshotDiff): string {
  const parts = Object.entries(counts).filter(([, count]) => count > 0);
  return parts.map(([type, count]) => `${count.toLocaleString('en')} ${type}`).join(', ') || 'no items';
}

export const UNCAPTURED_BECAUSE: Record<Uncaptured['cause'], string> = {
  failed: 'the server answered with an error',
  slow: 'the server answered too slowly',
  unstable: 'it differed between two requests',
  secret: 'it holds a secret from the launch or the environment',
  unrepresentable: 'a snapshot cannot hold it',
  unprobed: 'a guard fetches no unapproved prompt; capture the server to include it',
};

/** For a summary of what stands in full elsewhere. */
export function someOf(names: string[]): string {
  const named = names
    .slice(0, 5)
    .map((name) => clip(name, 100))
    .join(', ');
  return names.length > 5 ? `${named} and ${names.length - 5} more` : named;
}
