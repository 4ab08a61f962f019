// A real registry in this process, on loopback, with the keys of its organisation at hand.
import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { Home } from '../../src/client/home.js';
import { parseCheckpoint } from '../../src/log/checkpoint.js';
import { buildApp } from '../../src/registry/app.js';
import { createRegistry } from '../../src/registry/create.js';
import { Registry } from '../../src/registry/registry.js';
import { newToken } from '../../src/registry/tokens/secret.js';
import { digestOf, encodeSnapshot } from '../../src/snapshot/snapshot.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { unloggedBundle } from '../../src/trust/bundle.js';
import { encodeDecision } from '../../src/trust/decision.js';
import { signEnvelope } from '../../src/trust/envelope.js';
import { publicPem } from '../../src/trust/keys.js';
import { verifyFirstPolicy, verifyNextPolicy } from '../../src/trust/policy-chain.js';
import { encodePolicy, firstPolicy } from '../../src/trust/policy.js';
import { judge } from '../../src/trust/quorum.js';
import { citations } from '../../src/trust/revocation.js';
import { readStatus } from '../../src/trust/status.js';
import { formatTrust, trustFor } from '../../src/trust/trust-file.js';
import { verifyStatus } from '../../src/trust/verify-status.js';

export const DAY = 86_400_000;
export const FIRST = 'first-approver';
export const SECOND = 'second-approver';

export const newKey = () => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;

/** The bytes of a snapshot with one tool. */
export function snapshotOf(description) {
  const value = { name: 'search', description, inputSchema: { type: 'object' } };
  return encodeSnapshot({ launch: null, items: [{ kind: 'tool', name: 'search', value }], uncaptured: [] });
}

/** `newLocation` gives an empty database, such as `startPostgres(t).newLocation`. The default is SQLite. */
export async function startRegistry(t, { newLocation = undefined } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'toolvouch-'));
  const emptyLocation = async () =>
    (await newLocation?.()) ?? { data: mkdtempSync(join(folder, 'registry-')) };
  const location = await emptyLocation();
  const keys = { root: newKey(), log: newKey(), [FIRST]: newKey(), [SECOND]: newKey() };
  const clock = { offset: 0, now: () => Date.now() + clock.offset };
  const first = firstPolicy({
    organisation: 'example',
    rootKey: keys.root,
    logKey: keys.log,
    approver: { name: FIRST, key: keys[FIRST] },
    now: new Date(),
  });
  first.approvers.push({ name: SECOND, keys: [publicPem(keys[SECOND])], identities: [] });
  first.rules[0].approvers.push(SECOND);
  let trusted = verifyFirstPolicy(signEnvelope(encodePolicy(first), keys.root));
  const { token, hash } = newToken();
  await createRegistry(location, {
    logKey: keys.log,
    policy: trusted.envelope,
    tokens: [{ name: FIRST, role: 'admin', hash }],
  });

  const logs = [];
  const apps = [];
  t.teardown(async () => {
    for (const app of apps) await app.close();
    rmSync(folder, { recursive: true, force: true });
  });

  /** A further replica over the same database, or over the one `at` names. */
  async function replica({ console = undefined, port = 0, at = location, ...options } = {}) {
    const registry = await Registry.open(at, clock.now);
    const app = await buildApp(registry, {
      logger: { stream: { write: (line) => logs.push(line) } },
      console,
      ...options,
    });
    apps.push(app);
    const url = await app.listen({ host: '127.0.0.1', port });
    return { registry, app, url, api: new RegistryClient({ url, token }) };
  }
  const main = await replica();
  const { api, url } = main;

  /** The server's status, verified as a guard verifies it, with its verdict. */
  async function status(server, from = api) {
    return verified(server, await from.status(server));
  }
  function verified(server, envelope) {
    const checked = verifyStatus(readStatus(envelope), trusted, server);
    return { ...checked, ...judge({ ...checked, policy: trusted.policy, now: new Date(clock.now()) }) };
  }

  /** An unlogged bundle. `fields` replace those of the statement. */
  async function sign(
    kind,
    server,
    digest,
    { by = FIRST, key = keys[by], ...fields } = {} as Record<string, never>,
  ) {
    const now = clock.now();
    const decision = {
      kind,
      organisation: 'example',
      server,
      digest,
      reason: 'Reviewed.',
      signedAt: new Date(now).toISOString(),
      checkpoint: fields.checkpoint ?? parseCheckpoint(await api.checkpoint()),
      ...(kind === 'approval' && {
        expiresAt: new Date(now + 90 * DAY).toISOString(),
        terms: DEFAULT_TERMS,
        revocations: fields.revocations ?? citations((await status(server)).revocations, digest),
      }),
      ...fields,
    };
    return unloggedBundle({
      envelope: signEnvelope(encodeDecision(decision), key),
      verifier: publicPem(key),
    });
  }

  /** The next policy, signed. `edit` changes a copy of the current one. */
  function signPolicy(edit, key = keys.root) {
    const policy = { ...structuredClone(trusted.policy), version: trusted.policy.version + 1 };
    edit(policy);
    return signEnvelope(encodePolicy(policy), key);
  }

  return {
    ...main,
    token,
    location,
    emptyLocation,
    folder,
    trust: trustFor(url, first),
    keys,
    clock,
    logs,
    replica,
    status,
    verified,
    sign,
    signPolicy,
    policy: () => trusted.policy,
    /** A client with a new token, which it holds in `issued`. */
    async clientFor(role, { name = role, at = url, expiresInSeconds = undefined } = {}) {
      const issued = await api.createToken({ name, role, expiresInSeconds });
      return Object.assign(new RegistryClient({ url: at, token: issued.token }), { issued });
    },
    /** A home that trusts this registry, and the variables that point a command at it. */
    home(withToken = token, at = url) {
      const env = { TOOLVOUCH_HOME: mkdtempSync(join(folder, 'home-')) };
      const home = new Home(env);
      writeFileSync(home.trustFile, formatTrust(trustFor(at, first)));
      writeFileSync(home.tokenFile, withToken);
      return Object.assign(home, { env });
    },
    /** Files a snapshot, given as bytes or as a tool's description, and returns its digest. */
    async file(server, snapshot) {
      const bytes = typeof snapshot === 'string' ? snapshotOf(snapshot) : snapshot;
      await api.fileRequest(server, bytes, 'capture');
      return digestOf(bytes);
    },
    approve: async (server, digest, fields?) => api.submit(await sign('approval', server, digest, fields)),
    reject: async (server, digest, fields?) => api.submit(await sign('rejection', server, digest, fields)),
    revoke: async (server, digest = null, fields?) =>
      api.submit(await sign('revocation', server, digest, fields)),
    async publish(edit) {
      const envelope = signPolicy(edit);
      const logged = await api.publishPolicy(envelope);
      trusted = verifyNextPolicy(trusted, envelope);
      return logged;
    },
  };
}

/** The log's entries from `start`. It may give fewer than `limit`, and gives none past the end. */
export async function entriesOf(api, start = 0, limit = undefined) {
  return (await api.call('GET', '/v1/log/entries', { query: { start, limit } })).items;
}
