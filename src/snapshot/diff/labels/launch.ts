import type { Launch } from '../../snapshot.js';

const EXACT_VERSION = /(?:@|==)v?\d+\.\d+\.\d+[\w.+-]*$|==\d[\w.]*$|[@#][\da-f]{40}$/;
const LOCAL = /^(?:[./~⟦]|[a-z]:\\|file:)/i;
const NAMES_PACKAGE = /^(?:-p|--package|--from|--spec)(?:=|$)/;
const TAKES_VALUE = /^--(?:registry|cache|python|with|index|index-url|default-index|directory)$/;
/** A slot that whoever starts the server may fill as they like. */
const OPEN_SLOT = /⟦(?:path⟧|secret:)/;
const INTERPRETER = /^(?:node|deno|bun|tsx|python[\d.]*|ruby|perl|php|dotnet|(?:ba|z)?sh|pwsh|powershell)$/;

/** The word that lets a launch fetch other code later, if there is one. */
export function unpinnedLaunch(launch: Launch | null): string | undefined {
  if (launch === null) return undefined;
  if ('url' in launch) return OPEN_SLOT.test(hostOf(launch.url)) ? launch.url : undefined;
  if (OPEN_SLOT.test(launch.command)) return launch.command;
  const words = [launch.command, ...launch.args];
  const floating = words.find((word) => /[@:](?:latest|next)(?:\s|$)/.test(word));
  if (floating !== undefined) return floating;
  for (const [index, word] of words.entries()) {
    const program = word.slice(Math.max(word.lastIndexOf('/'), word.lastIndexOf('\\')) + 1);
    const name = program.toLowerCase().replace(/\.(?:cmd|exe)$/, '');
    if (['npx', 'bunx', 'pnpx', 'uvx'].includes(name)) return unpinnedPackage(words.slice(index + 1));
    if (INTERPRETER.test(name)) {
      const script = words.find((other, at) => at > index && !other.startsWith('-') && other !== 'run');
      if (script?.search(OPEN_SLOT) === 0) return script;
    }
    const call = `${name} ${words[index + 1] ?? ''}`;
    if (['pnpm dlx', 'yarn dlx', 'npm exec', 'bun x', 'pipx run'].includes(call)) {
      return unpinnedPackage(words.slice(index + 2));
    }
    // Any tag of an image can be moved.
    if (['docker run', 'podman run'].includes(call)) {
      return words.some((other) => /@sha256:[\da-f]{64}$/.test(other))
        ? undefined
        : `${call} with no image digest`;
    }
  }
  return undefined;
}

function hostOf(url: string): string {
  const [authority = ''] = url.replace(/^\w+:\/\//, '').split(/[/?#]/, 1);
  return authority.slice(authority.lastIndexOf('@') + 1);
}

function unpinnedPackage(words: string[]): string | undefined {
  const option = words.findIndex((word) => NAMES_PACKAGE.test(word));
  const plain = words.findIndex(
    (word, index) => !word.startsWith('-') && !TAKES_VALUE.test(words[index - 1] ?? ''),
  );
  const named = option >= 0 && (plain < 0 || option < plain) ? words[option]?.replace(NAMES_PACKAGE, '') : '';
  const spec = named === '' ? words[plain] : named;
  if (spec !== undefined && OPEN_SLOT.test(spec)) return spec;
  return spec === undefined || LOCAL.test(spec) || EXACT_VERSION.test(spec.slice(-200)) ? undefined : spec;
}
