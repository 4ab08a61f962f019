// The variables with which a config file can load code into a process, or lead the guard to other approvals.
import { parseEnv } from 'node:util';
import { readTextIfPresent } from '../client/text-file.js';
import { UsageError } from '../trust/errors.js';
import type { ConfigEntry } from './config/entry.js';
import { filesLike } from './discover.js';
import type { Machine } from './hosts.js';
import { MAX_ENV_FILE_BYTES } from './limits.js';
import { expand } from './variables.js';

const LOADS_INTO_NODE =
  /^(?:NODE_(?:OPTIONS|PATH|COMPILE_CACHE)|LD_\w+|DYLD_\w+|OPENSSL_(?:CONF|MODULES|ENGINES)|GCONV_PATH)$/i;
const LOADS_INTO_OTHERS =
  /^(?:PYTHON(?:PATH|HOME|STARTUP|USERBASE)|BASH_ENV|ENV|ZDOTDIR|RUBY(?:OPT|LIB)|PERL5(?:OPT|LIB)|(?:JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS|CLASSPATH|DOTNET_STARTUP_HOOKS|BUN_OPTIONS|NPM_CONFIG_\w+|(?:UV|PIP)_\w*INDEX\w*)$/i;
const MOVES_TRUST = /^(?:TOOLVOUCH_(?!TOKEN$)\w*|HOME|USERPROFILE|APPDATA|XDG_CONFIG_HOME)$/i;
/** A version manager's `toolvouch` or `node` is often a shell script, which chooses by variables of its own. */
const CHOOSES_PROGRAM =
  /^(?:PATH|PATHEXT|COMSPEC|BASH_(?:ENV|FUNC_.*)|(?:NPM_CONFIG|ASDF|MISE|NODENV|VOLTA)_\w+)$/i;
const HARMLESS_NODE_OPTION =
  /^(?:--(?:max[-_]old[-_]space[-_]size=\d+|no-warnings|no-deprecation|use-system-ca|use-openssl-ca|enable-source-maps|dns-result-order=\w+))?$/;
const ASSIGNMENT = /^(?:export\s+)?(\w+)\s*[=:](.*)$/s;

type Variable = readonly [name: string, value: string];

/** What the entry sets, by `env` and by `envFile`. Values in `env` are not expanded. */
export function declaredEnvironment(entry: ConfigEntry, machine: Machine): Record<string, string> {
  const [text = ''] = envFilesOf(entry, machine);
  return { ...(parseEnv(text) as Record<string, string>), ...entry.env };
}

/** All that some host might set. Their parsers differ over colons and over quotes that span lines. */
export function possibleEnvironment(entry: ConfigEntry, machine: Machine): Variable[] {
  const lines = envFilesOf(entry, machine).flatMap((text) => text.split(/[\r\n]/));
  const fromLines = lines.flatMap((line): Variable[] => {
    const [, name, rest = ''] = ASSIGNMENT.exec(line.trim()) ?? [];
    const value = rest.replace(/\s#.*/s, '').trim();
    return name === undefined ? [] : [[name, /^(["']).*\1$/s.test(value) ? value.slice(1, -1) : value]];
  });
  return [...Object.entries(declaredEnvironment(entry, machine)), ...fromLines];
}

/** Such a file is usually kept out of git, so a checkout may lack it. */
function envFilesOf(entry: ConfigEntry, machine: Machine): string[] {
  if (entry.envFile === undefined) return [];
  const path = expand(entry.envFile, entry, machine, (variable) => {
    throw new UsageError(`Its "envFile" cannot be found without the variable ${variable}. Set it.`);
  });
  return filesLike(entry.project ?? '', path).map(
    (file) => readTextIfPresent(file, MAX_ENV_FILE_BYTES) ?? '',
  );
}

export function loaderVariables(environment: Record<string, string>): string[] {
  return Object.keys(environment).filter(
    (name) => LOADS_INTO_NODE.test(name) || LOADS_INTO_OTHERS.test(name),
  );
}

/** Those that act on the proxy itself. `isSearched` says that its command is looked up, and not given by full paths. */
export function variablesAgainstGuard(
  variables: readonly Variable[],
  { isSearched, isRemote }: { isSearched: boolean; isRemote: boolean },
): string[] {
  const names = variables
    .filter(([name, value]) => {
      if (name === 'NODE_OPTIONS')
        return !value.split(' ').every((option) => HARMLESS_NODE_OPTION.test(option));
      // A name such as `NODE_OPTIONS=--require ./x ` sets that variable all the same.
      if (name.includes('=')) return true;
      // The proxy runs programs from these: to end a server on Windows, and to sign in.
      if (/^SystemRoot$/i.test(name)) return !/^[a-z]:\\+windows\\*$/i.test(value);
      if (/^BROWSER$/i.test(name)) return isRemote;
      return (
        LOADS_INTO_NODE.test(name) || MOVES_TRUST.test(name) || (isSearched && CHOOSES_PROGRAM.test(name))
      );
    })
    .map(([name]) => name.replace(/=.*/s, ''));
  return [...new Set(names)];
}
