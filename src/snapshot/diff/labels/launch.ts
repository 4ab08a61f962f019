import type { Launch } from '../../snapshot.js';

const EXACT_VERSION = /(?:@|==)v?\d+\.\d+\.\d+[\w.+-]*$|==\d[\w.]*$|[@#][\da-f]{40}$/;
const LOCAL = /^(?:[./~⟦]|[a-z]:\\|file:)/i;
const NAMES_PACKAGE = /^(?:-p|--package|--from|--spec)(?:=|$)/;
const TAKES_VALUE = /^--(?:registry|cache|python|with|index|index-url|default-index|directory)$/;

/** The word that lets a launch fetch other code later, if there is one. */
export function unpinnedLaunch(launch: Launch | null): string | undefined {
  if (launch === null || 'url' in launch) return undefined;
  const words = [launch.command, ...launch.args];
  const floating = words.find((word) => /[@:](?:latest|next)(?:\s|$)/.test(word));
  if (floating !== undefined) return floating;
  for (const [index, word] of words.entries()) {
    const program = word.slice(Math.max(word.lastIndexOf('/'), word.lastIndexOf('\\')) + 1);
    const name = program.toLowerCase().replace(/\.(?:cmd|exe)$/, '');
    if (['npx', 'bunx', 'pnpx', 'uvx'].includes(name)) return unpinnedPackage(words.slice(index + 1));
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

function unpinnedPackage(words: string[]): string | undefined {
  const option = words.findIndex((word) => NAMES_PACKAGE.test(word));
  const plain = words.findIndex(
    (word, index) => !word.startsWith('-') && !TAKES_VALUE.test(words[index - 1] ?? ''),
  );
  const named = option >= 0 && (plain < 0 || option < plain) ? words[option]?.replace(NAMES_PACKAGE, '') : '';
  const spec = named === '' ? words[plain] : named;
  return spec === undefined || LOCAL.test(spec) || EXACT_VERSION.test(spec.slice(-200)) ? undefined : spec;
}
