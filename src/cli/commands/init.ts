import { randomBytes } from 'node:crypto';
import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { keyPath } from '../../signing/keyring.js';
import { PERSON } from '../../trust/names.js';
import { rootFingerprint } from '../../trust/trust-file.js';
import { checkFounding, createOrganisation } from '../organisation/create.js';
import { notify, print } from '../output.js';
import { hasTerminal } from '../prompts.js';
import { addLocationOptions, DEFAULT_URL, locationOf, type LocationOptions } from '../registry-location.js';
import { givenPassphrase, newPassphrase } from '../signing/passphrase.js';

export default function (command: Command): void {
  addLocationOptions(command)
    .option('--url <url>', 'where agents reach the registry', DEFAULT_URL)
    .option('--name <approver>', "the first approver's name (default: your user name)")
    .action(init);
}

async function init(options: LocationOptions & { url: string; name?: string }): Promise<void> {
  const home = new Home();
  const founding = {
    home,
    location: locationOf(options),
    url: options.url,
    approver: options.name ?? userName(),
  };
  await checkFounding(founding);
  const generated = givenPassphrase() === undefined && !hasTerminal();
  const passphrase = generated ? randomBytes(16).toString('hex') : await newPassphrase();
  const { trust } = await createOrganisation(founding, passphrase);

  print(`Created the organisation ${trust.organisation} in ${home.folder}`);
  print(`  First approver    ${founding.approver}`);
  print(`  Registry          ${trust.registry}`);
  print(`  Root fingerprint  ${rootFingerprint(trust.roots)}`);
  if (generated) {
    print(
      '\nYour keys are encrypted with this passphrase. It is shown once and stored nowhere, so save it now.',
    );
    print(`  TOOLVOUCH_PASSPHRASE=${passphrase}`);
  }
  print(`\nBack up ${keyPath(home, 'root')}: only it can change the policy.`);
  print('Run the registry with: toolvouch serve');
  if (process.env.TOOLVOUCH_TOKEN)
    notify('Unset TOOLVOUCH_TOKEN: it overrides the token that was just saved.');
}

function userName(): string {
  const name = process.env.USER ?? process.env.USERNAME ?? '';
  return PERSON.test(name) ? name : 'first-approver';
}
