import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { generateKey, lockKey, writeKeyFile } from '../../signing/key-file.js';
import { keyLine } from '../../signing/key-text.js';
import { heldKeys, keyPath } from '../../signing/keyring.js';
import { UsageError } from '../../trust/errors.js';
import { writing } from '../files.js';
import { print, printJson } from '../output.js';
import { newPassphrase } from '../signing/passphrase.js';

export default function (command: Command): void {
  command
    .command('create')
    .description('Create a key, encrypted with a passphrase')
    .argument('[name]', 'its name in your home, such as root', 'approver')
    .option('--out <file>', 'write it to this file instead')
    .option('--json', 'print JSON')
    .action(create);
  command
    .command('show', { isDefault: true })
    .description('Show the public halves of your keys')
    .option('--key <file>', 'show this key instead')
    .option('--json', 'print JSON')
    .action(show);
}

async function create(name: string, options: { out?: string; json?: boolean }): Promise<void> {
  const path = options.out ?? keyPath(new Home(), name);
  if (existsSync(path)) {
    throw new UsageError(
      `${path} already exists, and a key is never replaced. Name another: toolvouch key create NAME`,
    );
  }
  const locked = await lockKey(generateKey(), await newPassphrase());
  writing(path, () => writeKeyFile(path, locked));
  const publicKey = keyLine(locked.publicKey);
  if (options.json) {
    printJson({ path, publicKey });
    return;
  }
  print(
    `Created ${path}\n\nTo make you an approver, a holder of the root keys runs this, with your token's name:`,
  );
  print(`  toolvouch policy add-approver NAME ${publicKey}`);
  print('For a root key, they put that last word under `roots` with `toolvouch policy edit`.');
}

function show(options: { key?: string; json?: boolean }): void {
  const keys = heldKeys(new Home(), options.key === undefined ? [] : [options.key]).map(
    ({ path, locked }) => ({
      path,
      publicKey: keyLine(locked.publicKey),
    }),
  );
  if (options.json) printJson(keys);
  else if (keys.length === 0) print('You have no keys. Create one with: toolvouch key create');
  else for (const { path, publicKey } of keys) print(`${path}\n  ${publicKey}`);
}
