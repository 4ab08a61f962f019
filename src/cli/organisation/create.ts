import { randomBytes } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { registryUrl } from '../../client/api/endpoint.js';
import type { Home, RegistryLocation } from '../../client/home.js';
import { createRegistry, registryExists } from '../../registry/create.js';
import { newToken } from '../../registry/tokens/secret.js';
import { generateKey, lockKey, writeKeyFile } from '../../signing/key-file.js';
import { keyPath } from '../../signing/keyring.js';
import { keySigner, type Signer } from '../../signing/signer.js';
import { signEnvelope } from '../../trust/envelope.js';
import { UsageError } from '../../trust/errors.js';
import { PERSON } from '../../trust/names.js';
import { encodePolicy, firstPolicy } from '../../trust/policy.js';
import { formatTrust, trustFor, type Trust } from '../../trust/trust-file.js';
import { savePrivateFile, writing, writingRegistry } from '../files.js';

export interface FoundingChoices {
  home: Home;
  location: RegistryLocation;
  url: string;
  approver: string;
}

export interface Founded {
  trust: Trust;
  /** The first approver's key, unlocked. */
  signer: Signer;
}

/** Throws if anything would be replaced. It comes first, so that nobody chooses a passphrase in vain. */
export async function checkFounding({ home, location, url, approver }: FoundingChoices): Promise<void> {
  registryUrl(url);
  if (!PERSON.test(approver)) {
    throw new UsageError(
      "An approver's name has only letters, digits and . _ - @ +, and no spaces. Give another with --name.",
    );
  }
  const files = [
    home.managedTrustFile,
    home.trustFile,
    home.tokenFile,
    keyPath(home, 'root'),
    keyPath(home, 'approver'),
  ];
  const taken = files.find((file) => existsSync(file));
  if (taken) {
    throw new UsageError(
      `${taken} already exists, and init never replaces an organisation. To create another, set TOOLVOUCH_HOME to a new folder on a machine with no managed trust file.`,
    );
  }
  if (await registryExists(location)) {
    throw new UsageError(
      'That place already holds a registry, and init never replaces one. Use `toolvouch join`, or name another with --data or --database.',
    );
  }
}

/** `keyCost` is scrypt's N, for throwaway organisations. */
export async function createOrganisation(
  founding: FoundingChoices,
  passphrase: string,
  keyCost?: number,
): Promise<Founded> {
  await checkFounding(founding);
  const { home, location, url, approver } = founding;
  const [rootKey, approverKey, logKey] = [generateKey(), generateKey(), generateKey()];
  const policy = firstPolicy({
    // Statements name their organisation, so no two may share a name.
    organisation: `org-${randomBytes(6).toString('hex')}`,
    rootKey,
    logKey,
    approver: { name: approver, key: approverKey },
    now: new Date(),
  });
  const trust = trustFor(url, policy);
  const { token, hash } = newToken();
  const [root, own] = await Promise.all([
    lockKey(rootKey, passphrase, keyCost),
    lockKey(approverKey, passphrase, keyCost),
  ]);

  // The registry comes last: files can be taken back, but a registry whose root key was never saved is lost.
  const written: string[] = [];
  try {
    for (const [path, locked] of [
      [keyPath(home, 'root'), root],
      [keyPath(home, 'approver'), own],
    ] as const) {
      writing(path, () => writeKeyFile(path, locked));
      written.push(path);
    }
    for (const [path, text] of [
      [home.tokenFile, `${token}\n`],
      [home.trustFile, formatTrust(trust)],
      // The default place is not recorded, so that the home can be moved.
      ...(isDefault(location, home)
        ? []
        : [[home.registryFile, `${'data' in location ? location.data : location.database}\n`]]),
    ] as [string, string][]) {
      savePrivateFile(path, text);
      written.push(path);
    }
    await writingRegistry(location, () =>
      createRegistry(location, {
        logKey: logKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
        policy: signEnvelope(encodePolicy(policy), rootKey),
        tokens: [{ name: approver, role: 'admin', hash }],
      }),
    );
  } catch (error) {
    for (const path of written) rmSync(path);
    throw error;
  }
  return { trust, signer: keySigner(approverKey) };
}

function isDefault(location: RegistryLocation, home: Home): boolean {
  return 'data' in location && location.data === home.registryFolder;
}
