// What a ruling says of a resource's URI, under any spelling that a server would take for the same resource.
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { documentKindOf, type DocumentKind } from '../../mcp/answers.js';
import type { Ruling } from './ruling.js';

const EXCLUDING = /^(resource|ui|skillFile|resourceTemplate|skill):(.*)$/s;

/** The kind of item that pins this resource's contents, if any does or must. */
export function pinnedKindOf({ coverage }: Ruling, uri: string): DocumentKind | undefined {
  const spellings = spellingsOf(uri);
  if (spellings.some((spelling) => coverage?.names(`ui:${spelling}`))) return 'ui';
  const isInSkill = spellings.some(
    (spelling) =>
      coverage?.names(`skillFile:${spelling}`) ||
      coverage?.idsOf('skill').some((id) => isInFolderOf(id.slice('skill:'.length), spelling)),
  );
  return isInSkill ? 'skillFile' : documentKindOf(uri);
}

export function isExcluded({ excluded, coverage }: Ruling, uri: string): boolean {
  const spellings = spellingsOf(uri);
  return [...excluded].some((id) => {
    const [, kind, name = ''] = EXCLUDING.exec(id) ?? [];
    if (kind === undefined) return false;
    if (kind === 'skill') return spellings.some((spelling) => isInFolderOf(name, spelling));
    if (kind !== 'resourceTemplate')
      return spellingsOf(name).some((spelling) => spellings.includes(spelling));
    return spellings.some((spelling) => fitsTemplate(name, spelling)) && !coverage?.names(`resource:${uri}`);
  });
}

/** As given, as a URL parser reads it, and as a file server would then. */
function spellingsOf(uri: string): string[] {
  if (!URL.canParse(uri)) return [uri];
  const { href, protocol, pathname, search } = new URL(uri);
  const bare = href.replace(/[?#].*/s, '');
  const origin = unescape(bare.slice(0, bare.length - pathname.length));
  const query = protocol === 'file:' ? '' : unescape(search);
  const path = unescape(pathname);
  return [uri, href, ...[path, path && posix.normalize(path)].map((spelt) => origin + spelt + query)];
}

/** A skill is named by its SKILL.md, and its files lie beside that. */
function isInFolderOf(skill: string, uri: string): boolean {
  return uri === skill || (skill.endsWith('/SKILL.md') && uri.startsWith(skill.slice(0, -'SKILL.md'.length)));
}

/** Whether the URI holds the template's literal parts in order. It errs towards yes, which refuses. */
function fitsTemplate(template: string, uri: string): boolean {
  const [head = '', ...rest] = template.split(/\{[^{}]*\}/);
  let at = uri.startsWith(head) ? head.length : -1;
  for (const part of rest) {
    const found = at === -1 ? -1 : uri.indexOf(part, at);
    at = found === -1 ? -1 : found + part.length;
  }
  return at !== -1;
}
