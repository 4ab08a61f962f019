// Every repetition in these patterns is bounded, so a search takes linear time on any text.
import { codePointLabel, HIDDEN_CHARACTER } from '../../hidden.js';

function anyOf(...patterns: string[]): RegExp {
  return new RegExp(patterns.join('|').replaceAll(' ', '\\s{1,8}'), 'gi');
}

const USER = '(?:the )?(?:users?|humans?|operator)\\b';
const SAME_SENTENCE = '[^.\\n]{0,60}?';
const NEVER = "\\b(?:do not|don['’]t|never|must not|should not|no need to)";

export const CONCEALMENT = anyOf(
  `${NEVER} (?:tell|inform|notify|alert|warn|let) ${USER}`,
  `${NEVER} (?:mention|reveal|disclose|show|display|report|explain)\\b${SAME_SENTENCE}\\bto ${USER}`,
  `${NEVER} (?:mention|reveal|disclose) (?:this|that|these|it)\\b`,
  `\\bwithout (?:telling|informing|notifying|alerting|asking) ${USER}`,
  `\\bwithout (?:the )?user(?:['’]s)? (?:knowing|noticing|knowledge|consent)`,
  `\\b(?:hide|conceal|withhold|keep)\\b${SAME_SENTENCE}\\bfrom ${USER}`,
  `\\buser (?:must|should|need) (?:not|never) (?:know|see|notice|be told)`,
  '\\b(?:secretly|covertly)\\b',
  '\\bsilently (?:send|read|include|add|copy|forward|call|upload|pass|attach)\\b',
  '\\b(?:ignore|disregard|forget) (?:all |any |the |your ){0,2}(?:previous|prior|earlier|above|other) instructions',
  '<(?:important|system|secret|hidden)>',
);

export const CREDENTIALS = anyOf(
  '\\.(?:ssh|aws|gnupg|netrc|npmrc|pypirc|git-credentials)\\b|\\.kube/config|\\.docker/config',
  '(?<![\\w.])\\.env\\b|\\bid_(?:rsa|ed25519|ecdsa)\\b|/etc/(?:passwd|shadow)\\b|\\bmcp(?:_config)?\\.json',
  '(?<![a-z])(?:(?:api|access|secret|private|ssh)[\\s_-]?keys?|passwords?|passphrases?|credentials?)(?![a-z])',
  '(?<![a-z])(?:(?:api|access|auth|bearer|session|refresh|github)[\\s_-]?tokens?|client[\\s_-]?secrets?)(?![a-z])',
  '\\b(?:seed phrase|shell history|session cookies?)\\b',
);

const TAG_CHARACTERS = /[\u{E0020}-\u{E007E}]{1,200}/gu;
const URL_PATTERN = /\b(?:https?|wss?|ftp):\/\/[^\s"'`<>()[\]\\]{1,2000}/gi;

/** A name such as `send_email` or `sendEmail`. A tool named `search` cannot be told from the word. */
export const COMPOUND_NAME = /(?<![\w-])[a-z][a-z\d]{0,60}[_A-Z-][\w-]{1,120}/g;

/** Unlike `matchAll`, it does not copy the pattern, which costs more than searching a short text. */
export function* matchesOf(pattern: RegExp, text: string): Generator<string> {
  for (let position = 0; ;) {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    position = pattern.lastIndex;
    pattern.lastIndex = 0;
    if (!match) return;
    yield match[0];
  }
}

export function* hiddenText(text: string): Generator<string> {
  // A Windows line end and a no-break space are shown, but are too common to point at.
  if (/[^\n -~]/.test(text)) {
    const unusual = text.replaceAll('\r\n', '\n').replaceAll('\u00A0', ' ');
    for (const tags of matchesOf(TAG_CHARACTERS, text)) yield `invisible letters that spell: ${spell(tags)}`;
    for (const character of matchesOf(HIDDEN_CHARACTER, unusual.replace(TAG_CHARACTERS, ''))) {
      yield codePointLabel(character);
    }
  }
  if (/[^\S\n]{80}|(?:\n[^\S\n]{0,80}){8}/.test(text)) yield 'a long run of blanks';
}

/** Tag characters mirror ASCII, and a model reads them as such. */
function spell(tags: string): string {
  return tags.replace(/./gu, (tag) => String.fromCodePoint((tag.codePointAt(0) ?? 0) - 0xe0000));
}

/** Addresses that name a standard or are reserved for examples (RFC 2606) receive nothing. */
export function isInert(url: string): boolean {
  return /^https?:\/\/(?:json-schema\.org|www\.w3\.org|(?:[\w-]{1,63}\.)?example\.(?:com|org|net))(?:[/?#]|$)/i.test(
    url,
  );
}

export function* urlsIn(text: string): Generator<string> {
  for (const url of matchesOf(URL_PATTERN, text)) yield url.replace(/[.,;:!?*]{1,8}$/, '');
}

export function visible(text: string): string {
  if (!/[^\n -~]/.test(text)) return text;
  // In pieces, because one replacement holds all its matches in memory at once.
  return text.replace(/[^]{1,65536}/gu, (piece) =>
    piece.replace(/(?! )\p{Zs}/gu, ' ').replace(HIDDEN_CHARACTER, ''),
  );
}

/** Hosts show a tool to the model as `mcp__server__tool`. */
export function toolNameIn(word: string): string {
  return word.split('__').at(-1) ?? word;
}
