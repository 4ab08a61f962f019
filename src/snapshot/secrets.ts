// Finding secrets in a command line or URL, by the name beside them or by their own shape.

const SECRET_NAME =
  /(?:token|secret|passw(?:or)?d|passphrase|apikey|(?:^|[-_.])(?:pwd|pass|key|credentials?|pat|sig|signature|bearer|cookie|auth|authorization))$/i;
/** Values of `--auth` and its like that choose a method, and are pinned like any other option. */
const AUTH_METHOD = /^(?:none|true|false|basic|bearer|token|oauth2?|api-?key|env|interactive)$/i;
const SWITCH = /^-+(?:no|use|with|without|enable|disable|skip|allow|require|ask)-/i;
const VARIABLE = /^(?:\$\{[^}]*\}|\$[A-Z_][A-Z\d_]*)$/;
/** The long unbroken run tells a token from a package's name. */
const TOKEN_SHAPE =
  /(?<![\w-])(?:(?:gh[pousr]|github_pat|glpat|xox[a-z]|sk|rk|sbp|ntn|hf|npm|figd|lin_api|tvly|pplx|ctx7sk)[-_](?=[\w-]{0,200}[\dA-Z])(?=[\w-]{0,200}[A-Za-z\d]{12})[\w-]{16,}|(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|(?:[ps]k\.)?eyJ[\w-]{8,}\.[\w.-]{8,})/g;
const URL_PART = /(?<=[^/]\/|=)[\w=%-]+/g;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
/** In a URL of code, a long random part is the commit that pins it. */
const CODE_URL =
  /\.(?:[cm]?[jt]s|py|tgz|gz|zip|whl|git)(?:$|[?#@])|\/(?:tarball|archive|commit|tree|blob|raw)\//;
const DSN_PASSWORD = /^(?:[\w.-]+=)?\w+:(\S+)@(?:tcp|unix)\(/d;
const URL_CREDENTIALS = /(?<=:\/\/)(?:[^\s/:@]*:(?!\d+\/)(\S{0,512})|([^\s/:@]{16,}))@/dg;
const NAMED_VALUE =
  /(?<![\w.-])([\w.-]+)(?:=|\\?"\s*:\s*\\?"|: ?(?!\/\/)| (?<=(?:^|\s)--[\w-]+ ))(?:(?:Bearer|Basic|token) )?(?=[^\s"'&;\\])/gi;
const VALUE_END = /[\s"'&;\\]|$/;

export interface FoundSecret {
  name: string;
  start: number;
  end: number;
}

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1-$2')) && !SWITCH.test(name);
}

/** Whether the word after this one is read by a shell. */
export function takesScript(option: string): boolean {
  return /^(?:-[a-z]*c|\/[ck]|-{1,2}command)$/i.test(option);
}

/** The values of secret-sounding variables or headers that are too particular to occur anywhere by chance. */
export function secretValuesOf(variables: Record<string, string | undefined>): string[] {
  return Object.entries(variables)
    .flatMap(([name, value = '']) => [
      ...(isSecretName(name) ? [value.replace(/^(?:Bearer|Basic) /i, '')] : []),
      ...passwordsIn(value).map(({ start, end }) => value.slice(start, end)),
    ])
    .filter((value) => value.length >= 12 && !/^[/~]|:\/\//.test(value));
}

/** Text with the shape of a well-known token. The `n` of an escaped line break is no part of the next word. */
export function tokensInJson(json: string): string[] {
  return json.replace(/\\(?:u.{4}|.)/g, ' ').match(TOKEN_SHAPE) ?? [];
}

/** The secrets in one word, in order and without overlaps. `known` values are secret wherever they stand. */
export function findSecrets(word: string, previous: string, known: readonly string[]): FoundSecret[] {
  const candidates = [...wholeValue(word, previous), ...insideWord(word, previous, known)]
    .filter(
      ({ start, end }) =>
        end > start && !VARIABLE.test(word.slice(start, end)) && !AUTH_METHOD.test(word.slice(start, end)),
    )
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const found: FoundSecret[] = [];
  for (const candidate of candidates) {
    const last = found.at(-1);
    if (last && candidate.start < last.end) last.end = Math.max(last.end, candidate.end);
    else found.push({ ...candidate, name: candidate.name.replace(/^-+/, '').toLowerCase() });
  }
  return found;
}

function wholeValue(word: string, previous: string): FoundSecret[] {
  if (/^--?[\w.-]+$/.test(previous) && isSecretName(previous) && !/^--|^-\w$/.test(word)) {
    return [{ name: previous, start: 0, end: word.length }];
  }
  const name = /^([\w.-]+)=/.exec(word)?.[1];
  return name && isSecretName(name) && !takesScript(previous)
    ? [{ name, start: name.length + 1, end: word.length }]
    : [];
}

function* insideWord(word: string, previous: string, known: readonly string[]): Generator<FoundSecret> {
  let end = 0;
  for (const match of word.matchAll(NAMED_VALUE)) {
    const [name = '', start] = [match[1], match.index + match[0].length];
    // A value inside the last one ends where that does.
    if (start >= end) end = start + word.slice(start).search(VALUE_END);
    // In `user:password@host` and `image:tag` the colon does not follow a header's name.
    const startsText = match.index === 0 || /["'=]/.test(word.charAt(match.index - 1));
    const isHeader =
      !match[0].includes(':') ||
      match[0].includes('"') ||
      (startsText &&
        (/[A-Z-]|authorization/.test(name) || /^(?:-H|--header)/.test(match.index === 0 ? previous : word)));
    if (isHeader && isSecretName(name)) yield { name, start, end };
  }
  yield* passwordsIn(word);
  const isServerUrl = /^(?:[\w.-]+=)?https?:\/\//i.test(word) && !CODE_URL.test(word);
  const keys = isServerUrl
    ? [...word.matchAll(URL_PART)].filter((part) =>
        isKeyInUrl(part[0], word.charAt(part.index + part[0].length)),
      )
    : [];
  for (const match of [...word.matchAll(TOKEN_SHAPE), ...keys]) {
    yield { name: 'token', start: match.index, end: match.index + match[0].length };
  }
  for (const value of known.filter(Boolean)) {
    for (let at = word.indexOf(value); at !== -1; at = word.indexOf(value, at + value.length)) {
      yield { name: 'value', start: at, end: at + value.length };
    }
  }
}

function passwordsIn(text: string): FoundSecret[] {
  return [...text.matchAll(URL_CREDENTIALS), DSN_PASSWORD.exec(text)].flatMap((match) => {
    const span = match?.indices?.[1] ?? match?.indices?.[2];
    return span ? [{ name: 'password', start: span[0], end: span[1] }] : [];
  });
}

/** A path segment or query value that is a key in itself: hosted servers hand out such URLs. */
function isKeyInUrl(part: string, next: string): boolean {
  const isRandom =
    UUID.test(part) ||
    isBase64Url(part) ||
    (/[A-Za-z\d]{20}/.test(part) && /\d/.test(part) && /[A-Za-z]/.test(part));
  return isRandom && /^[/?&#]?$/.test(next);
}

/** Dashes may break such a key anywhere. Unlike a name made of words, it changes case or kind every few characters. */
function isBase64Url(part: string): boolean {
  if (!/^(?=.*[a-z])(?=.*[A-Z])[\w-]{20,}=*$/.test(part)) return false;
  return part.split(/[A-Z]?[a-z]+|[A-Z]+|\d+/).length > part.length / 3 + 1;
}
