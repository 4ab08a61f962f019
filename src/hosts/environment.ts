// The variables with which a config file can load code into a process, or lead the guard to other approvals.
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { readTextIfPresent } from '../client/text-file.js';
import { UsageError } from '../trust/errors.js';
import type { Entry } from './config/entry.js';
import type { Machine } from './hosts.js';
import { MAX_ENV_FILE_BYTES } from './limits.js';
import { expand } from './variables.js';

const LOADS_INTO_NODE =
  /^(?:NODE_OPTIONS|NODE_PATH|LD_\w+|DYLD_\w+|OPENSSL_(?:CONF|MODULES|ENGINES)|GCONV_PATH)$/i;
const LOADS_INTO_OTHERS =
  /^(?:PYTHON(?:PATH|HOME|STARTUP|USERBASE)|BASH_ENV|ENV|ZDOTDIR|RUBY(?:OPT|LIB)|PERL5(?:OPT|LIB)|(?:JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS|CLASSPATH|DOTNET_STARTUP_HOOKS|BUN_OPTIONS|NPM_CONFIG_\w+|(?:UV|PIP)_\w*INDEX\w*)$/i;
const MOVES_TRUST = /^(?:TOOLVOUCH_(?!TOKEN$)\w*|HOME|USERPROFILE|APPDATA|XDG_CONFIG_HOME)$/i;
const CHOOSES_PROGRAM = /^(?:PATH|PATHEXT|COMSPEC|NPM_CONFIG_\w+)$/i;
const HARMLESS_NODE_OPTION =
  /^(?:--(?:max[-_]old[-_]space[-_]size=\d+|no-warnings|no-deprecation|use-system-ca|use-openssl-ca|enable-source-maps|dns-result-order=\w+))?$/;

/** What the entry sets, by `env` and by `envFile`. Values in `env` are not expanded. */
export function declaredEnvironment(entry: Entry, machine: Machine): Record<string, string> {
  if (entry.envFile === undefined) return entry.env;
  const path = expand(entry.envFile, entry, machine, (variable) => {
    throw new UsageError(`Its "envFile" cannot be found without the variable ${variable}. Set it.`);
  });
  // Such a file is usually kept out of git, so a checkout may lack it.
  const text = readTextIfPresent(resolve(entry.project ?? '', path), MAX_ENV_FILE_BYTES) ?? '';
  return { ...(parseEnv(text) as Record<string, string>), ...entry.env };
}

export function loaderVariables(environment: Record<string, string>): string[] {
  return Object.keys(environment).filter(
    (name) => LOADS_INTO_NODE.test(name) || LOADS_INTO_OTHERS.test(name),
  );
}

/** Those that act on the proxy itself. `searched` says that its command is looked up, and not given by full paths. */
export function variablesAgainstGuard(environment: Record<string, string>, searched: boolean): string[] {
  return Object.entries(environment)
    .filter(([name, value]) => {
      if (name === 'NODE_OPTIONS')
        return !value.split(' ').every((option) => HARMLESS_NODE_OPTION.test(option));
      // A name such as `NODE_OPTIONS=--require ./x ` sets that variable all the same.
      if (name.includes('=')) return true;
      return LOADS_INTO_NODE.test(name) || MOVES_TRUST.test(name) || (searched && CHOOSES_PROGRAM.test(name));
    })
    .map(([name]) => name.replace(/=.*/s, ''));
}
