// TARGET on the command line: `--url URL`, or `-- COMMAND [ARG…]`.
import { InvalidArgumentError, type Command } from 'commander';
import type { Home } from '../client/home.js';
import type { Target, UrlTarget } from '../mcp/connection.js';
import { UsageError } from '../trust/errors.js';
import { repeated } from './repeated.js';

export interface TargetOptions {
  url?: string;
  urlEnv?: string;
  header?: string[];
  headerEnv?: string[];
  bearerEnv?: string;
  oauthClientId?: string;
  oauthClientSecretEnv?: string;
  oauthScope?: string;
  oauthPort?: number;
}

type Environment = Record<string, string | undefined>;

export function addUrlOptions(command: Command): Command {
  return command
    .optionsGroup('A remote server:')
    .option('--url <url>', "the server's URL")
    .option('--url-env <variable>', 'an environment variable that holds the URL, if that has a secret in it')
    .option('--header <name: value>', 'a header that holds no secret (repeatable)', repeated)
    .option(
      '--header-env <name=variable>',
      'a header whose value is in an environment variable (repeatable)',
      repeated,
    )
    .option('--bearer-env <variable>', 'an environment variable that holds a bearer token')
    .option('--oauth-client-id <id>', 'a registered OAuth client, where open registration is refused')
    .option('--oauth-client-secret-env <variable>', "an environment variable that holds that client's secret")
    .option('--oauth-scope <scope>', 'the scopes to ask for')
    .option('--oauth-port <port>', "the loopback port in that client's redirect URI", parsePort)
    .optionsGroup('Options:');
}

export function addTarget(
  command: Command,
  usage = 'SERVER [options] (--url URL | -- COMMAND [ARG…])',
  server: '<server>' | '[server]' = '<server>',
): Command {
  return addUrlOptions(
    command
      .usage(usage)
      .argument(server, "the server's name in the registry")
      .argument('[command...]', 'after --, the command that starts it'),
  );
}

export function targetOf(
  words: string[],
  options: TargetOptions,
  home: Home,
  environment: Environment = process.env,
): Target {
  const [command, ...args] = words;
  const url = urlOf(options, environment);
  if (url !== undefined && command === undefined) return urlTargetOf(url, options, home, environment);
  if (url !== undefined || command === undefined) {
    throw new UsageError('Name the server either with `--url URL` or with `-- COMMAND [ARG…]`.');
  }
  const { header, headerEnv, bearerEnv, oauthClientId, oauthClientSecretEnv, oauthScope, oauthPort } =
    options;
  if (header ?? headerEnv ?? bearerEnv ?? oauthClientId ?? oauthClientSecretEnv ?? oauthScope ?? oauthPort) {
    throw new UsageError(
      'Headers and OAuth go with --url. A command takes its settings from the environment.',
    );
  }
  return { command, args };
}

export function urlOf(
  { url, urlEnv }: TargetOptions,
  environment: Environment = process.env,
): string | undefined {
  if (urlEnv === undefined) return url;
  if (url === undefined) return valueOf(urlEnv, environment);
  throw new UsageError('Give either --url or --url-env.');
}

export function urlTargetOf(
  url: string,
  options: TargetOptions,
  home: Home,
  environment: Environment = process.env,
): UrlTarget {
  const fromEnvironment = (variable: string): string => valueOf(variable, environment);
  const headers = [
    ...(options.header ?? []).map((text) => split(text, ':', '--header takes "Name: value".')),
    ...(options.headerEnv ?? [])
      .map((text) => split(text, '=', '--header-env takes Name=VARIABLE.'))
      .map(([name, variable]) => [name, fromEnvironment(variable)] as const),
    ...(options.bearerEnv
      ? [['Authorization', `Bearer ${fromEnvironment(options.bearerEnv)}`] as const]
      : []),
  ];
  const broken = headers.find(([, value]) => /[^\t\x20-\x7e\x80-\xff]/.test(value));
  if (broken)
    throw new UsageError(
      `The value of the header ${broken[0]} holds a line break or another character that HTTP forbids. Remove it.`,
    );
  return {
    url,
    headers: Object.fromEntries(headers),
    oauth: {
      folder: home.oauthFolder,
      clientId: options.oauthClientId,
      clientSecret: options.oauthClientSecretEnv && fromEnvironment(options.oauthClientSecretEnv),
      scope: options.oauthScope,
      callbackPort: options.oauthPort,
    },
  };
}

function split(text: string, separator: string, usage: string): readonly [string, string] {
  const name = text.slice(0, Math.max(0, text.indexOf(separator))).trim();
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new UsageError(usage);
  return [name, text.slice(text.indexOf(separator) + 1).trim()];
}

function valueOf(variable: string, environment: Environment): string {
  // What is given in place of a name may be the secret itself, so it is not repeated.
  if (!/^[A-Z_][A-Z\d_]*$/i.test(variable))
    throw new UsageError('Give the name of an environment variable, without $, and not its value.');
  if (/^TOOLVOUCH_/i.test(variable))
    throw new UsageError('A TOOLVOUCH_* variable is never sent to a server. Use another name.');
  const value = environment[variable]?.trim();
  if (value) return value;
  throw new UsageError(
    `The environment variable ${/[a-z]/.test(variable) ? 'that you named' : variable} is not set. Set it, and try again.`,
  );
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('Give a port from 1 to 65535.');
}
