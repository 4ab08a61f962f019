import type { Command } from 'commander';
import { RegistryClient } from '../../client/api/registry-client.js';
import { checkedToken, Home } from '../../client/home.js';
import { MAX_SETTING_BYTES } from '../../client/limits.js';
import { recall } from '../../client/status/fresh.js';
import { policyUnder } from '../../signing/joining.js';
import { revealLine } from '../../snapshot/hidden.js';
import { canonical } from '../../snapshot/json.js';
import { isDigest, spelledAsDigest, type Digest } from '../../snapshot/snapshot.js';
import { parseEnvelope, type Envelope } from '../../trust/envelope.js';
import { UsageError } from '../../trust/errors.js';
import { followPolicies } from '../../trust/policy-chain.js';
import type { Policy } from '../../trust/policy.js';
import { Refusal } from '../../trust/refusal.js';
import { formatTrust, trustFor, type Trust } from '../../trust/trust-file.js';
import { savePrivateFile } from '../files.js';
import { print } from '../output.js';
import { askSecret, hasTerminal, readPiped } from '../prompts.js';

export default function (command: Command): void {
  command
    .argument('<url>', "the registry's URL")
    .requiredOption(
      '--fingerprint <sha256>',
      'the root fingerprint, from your security team and not from the registry',
    )
    .option(
      '--token <token>',
      'your token (or TOOLVOUCH_TOKEN, a prompt or standard input, which keep it out of your history)',
    )
    .action(join);
}

async function join(url: string, options: { fingerprint: string; token?: string }): Promise<void> {
  const fingerprint = parseFingerprint(options.fingerprint);
  const home = new Home();
  const pinned = home.findTrust();
  const token = await tokenFrom(options.token);
  const registry = new RegistryClient({ url, token });
  const envelopes = (await registry.policies()).map(parseEnvelope);
  const policy = policyUnder(fingerprint, url, envelopes);
  if (pinned) checkAgrees(home, pinned, policy, envelopes);
  const managed = pinned?.path === home.managedTrustFile;
  if (managed && new URL(pinned.trust.registry).href !== new URL(url).href) {
    throw new UsageError(
      `${pinned.path} is managed for you, and names the registry ${pinned.trust.registry}. Join that one.`,
    );
  }
  const { name, role } = await registry.me();

  savePrivateFile(home.tokenFile, `${token}\n`);
  if (!managed) savePrivateFile(home.trustFile, formatTrust(trustFor(url, policy)));
  print(
    revealLine(
      `Joined ${policy.organisation} as ${name} (${role}), at policy version ${policy.version}. Saved in ${home.folder}`,
    ),
  );
  if (role === 'approver' && !policy.approvers.some((approver) => approver.name === name)) {
    print('Now create your signing key with: toolvouch key create');
  }
}

function parseFingerprint(text: string): Digest {
  const fingerprint = spelledAsDigest(text);
  if (isDigest(fingerprint)) return fingerprint;
  throw new UsageError(
    'A root fingerprint is sha256: and all 64 hex digits. `toolvouch policy show` prints it on a machine that is set up.',
  );
}

/** Joining again may change the URL or the token. It never moves a home to other root keys or an older policy. */
function checkAgrees(
  home: Home,
  { path, trust }: { path: string; trust: Trust },
  policy: Policy,
  envelopes: Envelope[],
): void {
  if (trust.organisation !== policy.organisation) {
    throw new UsageError(
      `${path} belongs to another organisation, ${trust.organisation}. Set TOOLVOUCH_HOME to a new folder.`,
    );
  }
  const newest = followPolicies(trust, recall({ home }).policy, envelopes).policy;
  if (canonical(newest) === canonical(policy)) return;
  throw new Refusal(
    'invalid',
    `The registry's policy is older than version ${newest.version}, which this machine has seen, or does not follow from it. Nothing was saved. Tell your security team.`,
  );
}

async function tokenFrom(option: string | undefined): Promise<string> {
  if (option !== undefined) return checkedToken(option, '--token');
  if (process.env.TOOLVOUCH_TOKEN) return checkedToken(process.env.TOOLVOUCH_TOKEN, 'TOOLVOUCH_TOKEN');
  if (hasTerminal())
    return checkedToken(await askSecret('Your token, from `toolvouch token create`'), 'The answer');
  const text = await readPiped('a token', MAX_SETTING_BYTES);
  if (text.trim() !== '') return checkedToken(text, 'Standard input');
  throw new UsageError(
    'Joining needs a token. Give it in TOOLVOUCH_TOKEN, on standard input or with --token.',
  );
}
