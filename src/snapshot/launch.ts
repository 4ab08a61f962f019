// A launch's slots: `⟦secret:NAME⟧` is one secret, `⟦path⟧` any absolute path, and `⟦home⟧` this user's home.
import { MAX_LAUNCH_WORD_LENGTH, MAX_LAUNCH_WORDS } from './limits.js';
import { findSecrets, takesScript } from './secrets.js';
import { escapePattern, escapeText, slot, splitTemplate, type SlotValues } from './slots.js';
import { SnapshotError, type Launch } from './snapshot.js';

/** Anything but an option. A random token may still begin with one dash. */
const WHOLE_WORD = '(?:[^-][^]*|-(?!-)[\\w-]{19,})';
const AFTER_OPTION = '[^]+';
// Inside a longer word a secret cannot end its value, and so cannot add a host, a parameter or a shell command.
const IN_PASSWORD = '[^\\s/?#\\\\]+';
const IN_URL = '(?!(?:\\.|%2[eE]){1,2}(?:[/?#]|$))[^\\s/?#\\\\&@]+';
const IN_QUERY = '[^\\s#&]+';
const IN_TEXT = '[^\\s"\'&;\\\\]+';
const IN_SCRIPT = '(?!-)[\\w.~%+=,:/@-]+';
const IN_SCRIPT_URL = '(?!\\.)[\\w.~%+=,-]+';
const ABSOLUTE_PATH = '(?:/|[A-Za-z]:[\\\\/]|\\\\\\\\)[^]*';

export interface LaunchContext {
  home: string | undefined;
  /** Values that are secret wherever they stand. */
  secrets: readonly string[];
  /** Arguments that each user may replace with a path of their own. Only a person can tell that one is data and not the program. */
  paths: readonly string[];
}

/** The launch as a snapshot holds it. */
export function describeLaunch(launch: Launch, context: LaunchContext): Launch {
  const words = wordsOf(launch);
  if (words.length > MAX_LAUNCH_WORDS || words.some((word) => word.length > MAX_LAUNCH_WORD_LENGTH)) {
    throw new SnapshotError(
      `A launch holds at most ${MAX_LAUNCH_WORDS} words of ${MAX_LAUNCH_WORD_LENGTH} characters. Move the long part to a file.`,
    );
  }

  const [first = '', ...rest] = words.map((word, index) => {
    if (index > 0 && context.paths.includes(word)) return slot('path');
    const found = findSecrets(word, words[index - 1] ?? '', context.secrets);
    let template = '';
    let copied = 0;
    for (const { name, start, end } of found) {
      template += withHomeSlot(word.slice(copied, start), context.home) + slot(`secret:${name}`);
      copied = end;
    }
    return template + withHomeSlot(word.slice(copied), context.home);
  });
  return 'url' in launch ? { url: first } : { command: first, args: rest };
}

export function namesLaunch(template: Launch | null, launch: Launch, machine: SlotValues): boolean {
  if (template === null || 'url' in template !== 'url' in launch) return false;
  const [templates, words] = [wordsOf(template), wordsOf(launch)];
  return (
    templates.length === words.length &&
    templates.every((word, index) =>
      patternOf(word, templates[index - 1] ?? '', machine).test(words[index] ?? ''),
    )
  );
}

function wordsOf(launch: Launch): string[] {
  return 'url' in launch ? [launch.url] : [launch.command, ...launch.args];
}

function withHomeSlot(text: string, home: string | undefined): string {
  if (home === undefined) return escapeText(text);
  return escapeText(text).replace(
    new RegExp(`(?<![\\w.-])${escapePattern(home)}(?![\\w.-])`, 'g'),
    slot('home'),
  );
}

function patternOf(template: string, previous: string, machine: SlotValues): RegExp {
  const parts = splitTemplate(template);
  const pieces = parts.map((part, index) => {
    if (index % 2 === 0) return escapePattern(part);
    if (part === 'path') return ABSOLUTE_PATH;
    if (part.startsWith('secret:')) return secretPattern(parts, index, previous);
    const value = machine.get(part);
    return value === undefined ? '(?!)' : escapePattern(value);
  });
  return new RegExp(`^${pieces.join('')}$`);
}

function secretPattern(parts: string[], index: number, previous: string): string {
  const before = parts.slice(0, index).join('');
  const after = parts[index + 1] ?? '';
  const endsWord = parts.length === 3 && after === '';
  const isScript = takesScript(previous) || /\s-/.test(before);
  if (endsWord && !isScript && before === '') return WHOLE_WORD;
  if (endsWord && !isScript && /^[\w.-]+=$/.test(before)) return AFTER_OPTION;
  const inUrl = /:\/\/\S*$/.test(before);
  if (isScript) return inUrl ? IN_SCRIPT_URL : IN_SCRIPT;
  if (!inUrl) return IN_TEXT;
  if (before.includes('?')) return IN_QUERY;
  return after.startsWith('@') ? IN_PASSWORD : IN_URL;
}
