// What every guard on this machine depends on: the trust file, the registry, the clock, the token and the policy.
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { registryUrl } from '../../client/api/endpoint.js';
import { RegistryClient } from '../../client/api/registry-client.js';
import { RegistryError } from '../../client/api/registry-error.js';
import type { Home } from '../../client/home.js';
import { fetchPolicy } from '../../client/status/fresh.js';
import { FETCH_TIMEOUT_MS } from '../../client/status/limits.js';
import { request } from '../../mcp/http/request.js';
import { MINUTE_MS } from '../../time/units.js';
import { messageOf } from '../../trust/errors.js';
import { CLOCK_SKEW_MS, EXPIRY_WARNING_MS } from '../../trust/limits.js';
import { isInForce } from '../../trust/policy-chain.js';
import { expiryWarnings } from '../../trust/warnings.js';
import { check, type Check } from './check.js';

/** Stops where a later check would only repeat an earlier one's problem. */
export async function* checkSetUp(home: Home): AsyncGenerator<Check> {
  let url: URL;
  try {
    const trust = home.trust();
    url = registryUrl(trust.registry);
    yield check('trust file', 'ok', `${home.findTrust()?.path ?? ''} pins ${trust.organisation}.`);
  } catch (error) {
    yield check('trust file', 'problem', messageOf(error));
    return;
  }
  yield* checkFiles(home);
  if (process.env.TOOLVOUCH_STATUS && !existsSync(home.tokenFile) && !process.env.TOOLVOUCH_TOKEN) {
    yield check('registry', 'ok', 'Not used: this machine has no token, and runs from TOOLVOUCH_STATUS.');
    return;
  }
  const [registry, clock] = await checkRegistry(url);
  yield registry;
  if (clock) yield clock;
  const token = await checkToken(home, registry.result === 'ok' ? url : undefined);
  yield token;
  if (token.result === 'ok' || token.result === 'warning') yield await checkPolicy(home);
}

function* checkFiles({ tokenFile, cacheFolder, folder }: Home): Generator<Check> {
  if (process.platform !== 'win32' && existsSync(tokenFile) && (statSync(tokenFile).mode & 0o077) !== 0)
    yield check('token', 'warning', `Other users can read ${tokenFile}. Run \`chmod 600\` on it.`);
  const existing = [cacheFolder, folder].find((path) => existsSync(path));
  try {
    if (existing) accessSync(existing, constants.W_OK);
  } catch {
    yield check(
      'cache',
      'warning',
      `${cacheFolder} cannot be written, so no guard starts while the registry is away. Check its owner.`,
    );
  }
}

async function checkRegistry(url: URL): Promise<[Check, Check?]> {
  try {
    const ready = new URL(`${url.href.replace(/\/*$/, '')}/readyz`);
    const response = await request(ready, {
      method: 'GET',
      headers: {},
      signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
      followRedirects: false,
    });
    response.destroy();
    const registry =
      response.statusCode === 200
        ? check('registry', 'ok', `${url.href} is ready.`)
        : check(
            'registry',
            'problem',
            `${ready.href} answers HTTP ${response.statusCode}. Check the URL in the trust file, or tell the registry's admin.`,
          );
    return [registry, checkClock(Date.now() - Date.parse(response.headers.date ?? ''))];
  } catch (error) {
    return [check('registry', 'problem', `${messageOf(error)} Guards work on until their statuses expire.`)];
  }
}

function checkClock(aheadMs: number): Check {
  if (Number.isNaN(aheadMs)) return check('clock', 'unknown', 'The registry did not give its time.');
  if (Math.abs(aheadMs) < CLOCK_SKEW_MS / 5) return check('clock', 'ok', "It agrees with the registry's.");
  const minutes = Math.round(Math.abs(aheadMs) / MINUTE_MS);
  return check(
    'clock',
    Math.abs(aheadMs) > CLOCK_SKEW_MS ? 'problem' : 'warning',
    `It is ${minutes} min ${aheadMs > 0 ? 'ahead of' : 'behind'} the registry's, and ${CLOCK_SKEW_MS / MINUTE_MS} are tolerated. Turn on network time on both.`,
  );
}

async function checkToken(home: Home, url: URL | undefined): Promise<Check> {
  const renew = 'Ask an admin for a new one, and run `toolvouch join` with it.';
  try {
    const token = home.token();
    if (!url) return check('token', 'unknown', 'There is one, but the registry could not be asked about it.');
    const { name, role, expiresAt } = await new RegistryClient({ url: url.href, token }).me({
      timeoutMs: FETCH_TIMEOUT_MS,
    });
    const about = `${name} (${role})${expiresAt ? `, valid until ${expiresAt}` : ''}.`;
    const endsSoon = expiresAt && Date.parse(expiresAt) - Date.now() < EXPIRY_WARNING_MS;
    return endsSoon ? check('token', 'warning', `${about} ${renew}`) : check('token', 'ok', about);
  } catch (error) {
    const source = process.env.TOOLVOUCH_TOKEN ? 'TOOLVOUCH_TOKEN' : home.tokenFile;
    const isRefused = error instanceof RegistryError && error.status === 401;
    return check(
      'token',
      'problem',
      isRefused ? `The one in ${source} is unknown, expired or revoked. ${renew}` : messageOf(error),
    );
  }
}

async function checkPolicy(home: Home): Promise<Check> {
  try {
    const { policy } = await fetchPolicy({ home });
    if (!isInForce(policy, new Date()))
      return check(
        'policy',
        'problem',
        `It expired at ${policy.expiresAt}, so every server is refused. The holders of the root keys run \`toolvouch policy renew\`.`,
      );
    const [warning] = expiryWarnings(policy, '', [], new Date());
    return warning
      ? check('policy', 'warning', warning)
      : check('policy', 'ok', `Version ${policy.version}, valid until ${policy.expiresAt}.`);
  } catch (error) {
    return check('policy', 'problem', messageOf(error));
  }
}
