import { isAbsolute, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { UsageError } from '../trust/errors.js';
import { MAX_TRUST_FILE_BYTES } from '../trust/limits.js';
import { parseTrust, type Trust } from '../trust/trust-file.js';
import { MAX_SETTING_BYTES } from './limits.js';
import { readTextIfPresent } from './text-file.js';

// Fixed, and writable only by an administrator: no variable may point a guard away from the managed copy.
const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/toolvouch',
  win32: 'C:\\Program Files\\toolvouch',
};

export type RegistryLocation = { data: string } | { database: string };

type Environment = Record<string, string | undefined>;

/** One person's or one agent's files. Nothing is read or created until it is asked for. */
export class Home {
  readonly folder: string;
  readonly trustFile: string;
  readonly managedTrustFile: string;
  readonly tokenFile: string;
  readonly keysFolder: string;
  readonly cacheFolder: string;
  readonly spoolFolder: string;
  readonly oauthFolder: string;
  /** Where `init` and `serve` keep the registry when no other place is named. */
  readonly registryFolder: string;
  readonly registryFile: string;
  readonly #givenToken: string | undefined;

  constructor(
    environment: Environment = process.env,
    managedFolder: string = MANAGED_FOLDERS[process.platform] ?? '/etc/toolvouch',
  ) {
    this.folder = resolve(
      setting(environment.TOOLVOUCH_HOME) ?? envPaths('toolvouch', { suffix: '' }).config,
    );
    this.trustFile = join(this.folder, 'trust.json');
    this.managedTrustFile = join(managedFolder, 'trust.json');
    this.tokenFile = join(this.folder, 'token');
    this.keysFolder = join(this.folder, 'keys');
    this.cacheFolder = join(this.folder, 'cache');
    this.spoolFolder = join(this.folder, 'spool');
    this.oauthFolder = join(this.folder, 'oauth');
    this.registryFolder = join(this.folder, 'registry');
    this.registryFile = join(this.folder, 'registry-location');
    this.#givenToken = setting(environment.TOOLVOUCH_TOKEN);
  }

  /** The managed copy wins. If it is there and unreadable, that is an error and never a reason to use the user's. */
  findTrust(): { path: string; trust: Trust } | undefined {
    for (const path of [this.managedTrustFile, this.trustFile]) {
      const text = readTextIfPresent(path, MAX_TRUST_FILE_BYTES);
      if (text !== undefined) return { path, trust: parseTrust(text, path) };
    }
    return undefined;
  }

  trust(): Trust {
    const found = this.findTrust();
    if (found) return found.trust;
    throw new UsageError(
      `This machine is not set up: there is no ${this.trustFile}. Run \`toolvouch join\` to use an organisation, or \`toolvouch init\` to create one.`,
    );
  }

  /** Where `init` put the registry, if it ran in this home. */
  findRegistryLocation(): RegistryLocation | undefined {
    const text = readTextIfPresent(this.registryFile, MAX_SETTING_BYTES)?.trim();
    if (text === undefined) return undefined;
    if (/^postgres(ql)?:\/\/.*$/i.test(text)) return { database: text };
    if (/^.+$/.test(text) && isAbsolute(text)) return { data: text };
    throw new UsageError(
      `${this.registryFile} must hold one line: the full path of a data folder, or a postgres:// URL.`,
    );
  }

  /** Undefined on a host that has none, such as one that runs from an exported status. */
  findToken(): string | undefined {
    if (this.#givenToken !== undefined) return checkedToken(this.#givenToken, 'TOOLVOUCH_TOKEN');
    const text = readTextIfPresent(this.tokenFile, MAX_SETTING_BYTES);
    return text === undefined ? undefined : checkedToken(text, this.tokenFile);
  }

  token(): string {
    const token = this.findToken();
    if (token === undefined) {
      throw new UsageError(
        `There is no token in ${this.tokenFile} or TOOLVOUCH_TOKEN. Ask an admin to run \`toolvouch token create\`, then run the \`toolvouch join\` line that it prints.`,
      );
    }
    return token;
  }
}

/** The folder that the option `home` names, or else `TOOLVOUCH_HOME`. An empty name counts as none. */
export function namedFolder(home: string | undefined): string | undefined {
  return setting(home) ?? setting(process.env.TOOLVOUCH_HOME);
}

export function homeOf(home: string | Home | undefined): Home {
  return typeof home === 'object' ? home : new Home({ ...process.env, TOOLVOUCH_HOME: namedFolder(home) });
}

/** The error never quotes the text, which is probably a secret. */
export function checkedToken(text: string, source: string): string {
  const token = text.trim();
  if (!/^[\w.~+/=-]+$/.test(token)) {
    throw new UsageError(`${source} must hold one token and nothing else. Copy the token into it again.`);
  }
  return token;
}

// Compose files and CI systems set an absent variable to the empty string.
function setting(value: string | undefined): string | undefined {
  return value === '' ? undefined : value;
}
