// An organisation as `init` makes it, with its registry running in this process on loopback.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { Home } from '../../src/client/home.js';
import { fetchPolicy, fetchStatus } from '../../src/client/status/fresh.js';
import { createOrganisation } from '../../src/cli/organisation/create.js';
import { writePrivateFile } from '../../src/client/private-file.js';
import { buildApp } from '../../src/registry/app.js';
import { Registry } from '../../src/registry/registry.js';
import { draftApproval, draftRejection, draftRevocation } from '../../src/signing/drafts.js';
import { generateKey, lockKey, readKeyFile, unlockKey, writeKeyFile } from '../../src/signing/key-file.js';
import { keyPath } from '../../src/signing/keyring.js';
import { nextPolicy } from '../../src/signing/policy/changes.js';
import { digestOf, encodeSnapshot } from '../../src/snapshot/snapshot.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { unloggedBundle } from '../../src/trust/bundle.js';
import { encodeDecision } from '../../src/trust/decision.js';
import { signEnvelope } from '../../src/trust/envelope.js';
import { publicPem } from '../../src/trust/keys.js';
import { encodePolicy } from '../../src/trust/policy.js';
import { formatTrust } from '../../src/trust/trust-file.js';
import { toolvouch } from './cli.js';

export const PASSPHRASE = 'a passphrase for tests';
export const FIRST = 'first-approver';
const KEY_COST = 16;

/** The bytes of a snapshot whose tools have these descriptions. */
export function snapshotWith(descriptions, launch = null) {
  const items = Object.entries(descriptions).map(([name, description]) => ({
    kind: 'tool',
    name,
    value: { name, description, inputSchema: { type: 'object' } },
  }));
  return encodeSnapshot({ launch, items, uncaptured: [] });
}

export async function organisation(t) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'toolvouch-')));
  let app;
  let port = 0;
  const stop = async () => {
    await app?.close();
    app = undefined;
  };
  t.teardown(async () => {
    await stop();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });

  /** A home, the variables that point the built command at it, and a way to run that. */
  function machine(name) {
    const env = { TOOLVOUCH_HOME: join(folder, name), TOOLVOUCH_PASSPHRASE: PASSPHRASE };
    const run = (args, { env: more = {}, ...options } = {}) =>
      toolvouch(args, { cwd: folder, ...options, env: { ...env, ...more } });
    return { home: new Home(env), env, run };
  }
  const first = machine('home');
  const { home } = first;
  const location = { data: home.registryFolder };
  const start = async () => {
    app = await buildApp(await Registry.open(location), { logger: false });
    await app.listen({ host: '127.0.0.1', port });
    port = app.server.address().port;
  };

  const founded = await createOrganisation(
    { home, location, url: 'http://127.0.0.1:1', approver: FIRST },
    PASSPHRASE,
    KEY_COST,
  );
  await start();
  const url = `http://127.0.0.1:${port}`;
  const trust = formatTrust({ ...founded.trust, registry: url });
  writePrivateFile(home.trustFile, trust);
  const api = new RegistryClient({ url, token: home.token() });
  const unlocked = (name) => unlockKey(readKeyFile(keyPath(home, name)), PASSPHRASE);
  const rootKey = await unlocked('root');
  const keys = { [FIRST]: await unlocked('approver') };

  // The helpers keep a cache of their own, so a guard under test starts cold and learns only from the registry.
  const backstage = machine('backstage').home;
  writePrivateFile(backstage.trustFile, trust);
  writePrivateFile(backstage.tokenFile, home.token());
  const status = (server) => fetchStatus({ server, home: backstage });
  const submit = (decision, by) =>
    api.submit(
      unloggedBundle({
        envelope: signEnvelope(encodeDecision(decision), keys[by]),
        verifier: publicPem(keys[by]),
      }),
    );

  /** Publishes the next policy. `changesTo(current)` gives the fields that differ. */
  async function publish(changesTo, seconds = undefined) {
    const { policy } = await fetchPolicy({ home: backstage });
    return api.publishPolicy(
      signEnvelope(encodePolicy(nextPolicy(policy, changesTo(policy), new Date(), seconds)), rootKey),
    );
  }

  /** Another machine that has joined, pinned to the first policy. */
  async function member(name, role = 'agent') {
    const joined = machine(name);
    writePrivateFile(joined.home.trustFile, trust);
    writePrivateFile(joined.home.tokenFile, (await api.createToken({ name, role })).token);
    return joined;
  }

  /** Puts a new key in a home, and returns it. */
  async function createKey(owner, name) {
    const key = generateKey();
    writeKeyFile(keyPath(owner, name), await lockKey(key, PASSPHRASE, KEY_COST));
    return key;
  }

  return {
    ...first,
    folder,
    url,
    api,
    location,
    stop,
    /** After `stop`, on the same port. */
    start,
    status,
    publish,
    machine,
    member,
    createKey,
    /** A member with a key, named in every rule. */
    async addApprover(name, { quorum = undefined } = {}) {
      const joined = await member(name, 'approver');
      keys[name] = await createKey(joined.home, 'approver');
      await publish(({ approvers, rules }) => ({
        approvers: [...approvers, { name, keys: [publicPem(keys[name])], identities: [] }],
        rules: rules.map((rule) => ({
          ...rule,
          approvers: [...rule.approvers, name],
          quorum: quorum ?? rule.quorum,
        })),
      }));
      return joined;
    },
    /** Files a snapshot, given as bytes or as an object, and returns its digest. */
    async file(server, snapshot) {
      const bytes = snapshot instanceof Uint8Array ? snapshot : encodeSnapshot(snapshot);
      await api.fileRequest(server, bytes, 'capture');
      return digestOf(bytes);
    },
    async approve(server, digest, { terms = {}, seconds = undefined, by = FIRST } = {}) {
      const choices = { reason: 'Reviewed.', terms: { ...DEFAULT_TERMS, ...terms }, seconds };
      return submit(draftApproval({ status: await status(server), digest, request: undefined }, choices), by);
    },
    reject: async (server, digest) =>
      submit(draftRejection(await status(server), digest, { reason: 'Not wanted.' }), FIRST),
    revoke: async (server, digest = null) =>
      submit(draftRevocation(await status(server), digest, { reason: 'No longer trusted.' }), FIRST),
  };
}
