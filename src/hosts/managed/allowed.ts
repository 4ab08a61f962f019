// The wrapped commands that one host should allow.
import { sep } from 'node:path';
import type { ConfigEntry } from '../config/entry.js';
import type { Host } from '../hosts.js';
import { maskWords } from '../masking.js';
import type { ScannedEntry } from '../scan.js';
import { hasVariables } from '../variables.js';
import { formatInvocation } from '../wrapping/invocation.js';
import { launcherFor, PORTABLE } from '../wrapping/launcher.js';
import type { Route } from '../wrapping/route.js';
import { launcherOf, type WrapChoices } from '../wrapping/wrap.js';

export interface Word {
  text: string;
  /** It differs between people. The proxy checks it against the approval, so a pattern need not. */
  varies?: 'secret' | 'path';
}

export interface Allowed {
  entry: ConfigEntry;
  route: Route;
  /** The ways in which `wrap` names toolvouch for this host, the likeliest first. */
  launchers: string[][];
  /** From `proxy` on. */
  words: Word[];
}

/** An entry from another host's file serves too, unless it has variables, which each host spells in its own way. */
export function allowedFor(host: Host, findings: readonly ScannedEntry[], choices: WrapChoices): Allowed[] {
  const isOwn = ({ entry }: ScannedEntry): boolean => entry.place.host.id === host.id;
  const personal = choices.command
    ? [choices.command]
    : launcherFor({ path: '', host, project: undefined }, false, choices.machine);
  return [...findings.filter(isOwn), ...findings.filter((finding) => !isOwn(finding))].flatMap((finding) => {
    const { entry, route, approval } = finding;
    if (!route || approval.state !== 'approved') return [];
    const args = formatInvocation(route);
    if (!isOwn(finding) && args.some((word) => hasVariables(word, entry.place.host))) return [];
    const launchers = [...(isOwn(finding) ? [launcherOf(entry, route, choices)] : []), personal, PORTABLE];
    const masked = maskWords(args, entry);
    const words = args.map((text, index): Word => {
      if (masked[index] !== text) return { text, varies: 'secret' };
      const isPersonal =
        index >= args.length - route.words.length && text.includes(choices.machine.home + sep);
      return isPersonal ? { text, varies: 'path' } : { text };
    });
    return [{ entry, route, launchers, words }];
  });
}
