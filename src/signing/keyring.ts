// The key files that a person holds, and what the policy lets each of them sign.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../client/home.js';
import { isActive } from '../trust/authority.js';
import { UsageError } from '../trust/errors.js';
import { keyHint } from '../trust/keys.js';
import { NAME } from '../trust/names.js';
import type { Policy } from '../trust/policy.js';
import { Refusal } from '../trust/refusal.js';
import { readKeyFile, type LockedKey } from './key-file.js';

export interface HeldKey {
  path: string;
  locked: LockedKey;
}

export function keyPath(home: Home, name: string): string {
  if (NAME.test(name)) return join(home.keysFolder, `${name}.key`);
  throw new UsageError(
    "A key's name has only letters, digits, dots, dashes and underscores. Choose another.",
  );
}

/** The files named, or else all in the home. */
export function heldKeys(home: Home, files: readonly string[] = []): HeldKey[] {
  const paths = files.length > 0 ? files : keyFilesIn(home.keysFolder);
  return paths.map((path) => ({ path, locked: readKeyFile(path) }));
}

export function isAmong({ locked }: HeldKey, keys: readonly string[]): boolean {
  return keys.map(keyHint).includes(keyHint(locked.publicKey));
}

export function approverKey(home: Home, policy: Policy, file?: string): HeldKey & { approver: string } {
  const held = heldKeys(home, file === undefined ? [] : [file]);
  if (held.length === 0) {
    throw new UsageError(
      `There is no key in ${home.keysFolder}. Run \`toolvouch key create\`, or give --key, --keyless or --out.`,
    );
  }
  const owned = policy.approvers.flatMap((person) =>
    held.filter((key) => isAmong(key, person.keys)).map((key) => ({ key, person })),
  );
  const active = owned.filter(({ person }) => isActive(person, new Date()));
  if (new Set(active.map(({ person }) => person)).size > 1) {
    throw new UsageError(`${home.keysFolder} holds the keys of several approvers. Choose one with --key.`);
  }
  // An inactive approver's key is still returned, so that the refusal can say why it counts for nothing.
  const chosen = active[0] ?? owned[0];
  if (chosen) return { ...chosen.key, approver: chosen.person.name };
  throw new Refusal(
    'unapproved',
    `The policy lists ${file ?? `no key in ${home.keysFolder}`} ${file ? 'under no' : 'under an'} approver. Send the output of \`toolvouch key show\` to a holder of the root keys.`,
  );
}

function keyFilesIn(folder: string): string[] {
  if (!existsSync(folder)) return [];
  const names = readdirSync(folder).filter((name) => name.endsWith('.key') && !name.startsWith('.'));
  return names.sort().map((name) => join(folder, name));
}
