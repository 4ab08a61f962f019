import { Option, type Command } from 'commander';
import { registryOf } from '../../client/api/from-home.js';
import { MAX_PAGE_ITEMS } from '../../client/api/limits.js';
import { everyItem } from '../../client/api/pages.js';
import {
  ROLES,
  type IssuedToken,
  type Role,
  type TokenRequest,
  type TokenSummary,
} from '../../client/api/types.js';
import { Home } from '../../client/home.js';
import { MAX_TOKEN_LIFETIME_MS } from '../../registry/limits.js';
import { parseDuration } from '../../signing/duration.js';
import { isoDay } from '../../time/text.js';
import { DAY_MS } from '../../time/units.js';
import { UsageError } from '../../trust/errors.js';
import { PERSON } from '../../trust/names.js';
import { rootFingerprint, type Trust } from '../../trust/trust-file.js';
import { notify, print, printJson, printTable } from '../output.js';
import { locationOf, type LocationOptions } from '../registry-location.js';

interface CreateOptions extends LocationOptions {
  role: Role;
  expires?: string;
  json?: boolean;
}

export default function token(command: Command): void {
  command
    .command('create')
    .description('Create a token, and print it this once')
    .argument('<name>', "who holds it; for an approver, the policy's name for them")
    .addOption(new Option('--role <role>', 'what it may do').choices(ROLES).default('agent'))
    .option('--expires <duration>', 'how long it lasts (default: 365d)')
    .option('--data <dir>', 'write straight to this SQLite registry, when no admin token is left')
    .option('--database <url>', 'the same for PostgreSQL')
    .option('--json', 'print JSON')
    .action(create);

  command
    .command('list')
    .description('List the tokens')
    .option('--json', 'print JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const tokens = await everyToken();
      if (json) printJson(tokens);
      else
        printTable(
          ['ID', 'NAME', 'ROLE', 'STATE'],
          tokens.map((one) => [one.id, one.name, one.role, stateOf(one)]),
        );
    });

  command
    .command('revoke')
    .description('Revoke a token, and end its open streams')
    .argument('<token>', 'its id, or its name')
    .option('--drop-requests', 'also drop the requests that it filed and that still wait')
    .action(async (wanted: string, { dropRequests }: { dropRequests?: boolean }) => {
      const registry = registryOf();
      const { id, name } = await registry.revokeToken(pick(await everyToken(), wanted).id);
      print(`Revoked the token ${id} of ${name}.`);
      if (dropRequests) print(`Requests dropped: ${await registry.dropRequestsOf(id)}.`);
    });
}

async function create(name: string, options: CreateOptions): Promise<void> {
  if (!PERSON.test(name)) {
    throw new UsageError(
      "A token's name has up to 128 letters, digits and ._@+- characters, and starts with a letter or digit.",
    );
  }
  const expiresInSeconds =
    options.expires === undefined ? undefined : parseDuration(options.expires, '--expires');
  if ((expiresInSeconds ?? 0) * 1000 > MAX_TOKEN_LIFETIME_MS) {
    throw new UsageError(`A token lasts at most ${MAX_TOKEN_LIFETIME_MS / DAY_MS} days. Shorten --expires.`);
  }
  const trust = new Home().findTrust()?.trust;
  const request = { name, role: options.role, expiresInSeconds };
  const direct = options.data !== undefined || options.database !== undefined;
  const issued = await (direct ? createInDatabase(request, options) : registryOf().createToken(request));
  if (options.json)
    printJson({ ...issued, registry: trust?.registry, fingerprint: trust && rootFingerprint(trust.roots) });
  else printToken(issued, trust);
}

function printToken({ token, role, name, expiresAt }: IssuedToken, trust: Trust | undefined): void {
  // Alone on standard output, so that a script can keep it.
  print(token);
  notify(`\nThat is the ${role} token of ${name}, until ${isoDay(expiresAt)}. It is not shown again.`);
  if (!trust) return;
  notify('Send it privately. Its holder runs this, and pastes it when asked:\n');
  notify(`  toolvouch join ${trust.registry} --fingerprint ${rootFingerprint(trust.roots)}`);
}

async function createInDatabase(request: TokenRequest, options: LocationOptions): Promise<IssuedToken> {
  const { Registry } = await import('../../registry/registry.js');
  const registry = await Registry.open(locationOf(options));
  try {
    return await registry.tokens.create(request);
  } finally {
    await registry.close();
  }
}

async function everyToken(): Promise<TokenSummary[]> {
  const registry = registryOf();
  const tokens = await everyItem((cursor) => registry.tokens({ cursor, limit: MAX_PAGE_ITEMS }));
  return tokens.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

function pick(tokens: TokenSummary[], wanted: string): TokenSummary {
  const named = tokens.filter(({ name, revokedAt }) => name === wanted && revokedAt === null);
  const found = tokens.find(({ id }) => id === wanted) ?? (named.length === 1 ? named[0] : undefined);
  if (found) return found;
  const cause =
    named.length > 1 ? `${named.length} tokens have that name` : 'No token in use has that id or name';
  throw new UsageError(`${cause}. Give an id from \`toolvouch token list\`.`);
}

function stateOf({ revokedAt, expiresAt }: TokenSummary): string {
  if (revokedAt !== null) return `revoked ${isoDay(revokedAt)}`;
  return `${Date.parse(expiresAt) <= Date.now() ? 'expired' : 'expires'} ${isoDay(expiresAt)}`;
}
