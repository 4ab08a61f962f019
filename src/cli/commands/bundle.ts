import { X509Certificate } from 'node:crypto';
import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { fetchSnapshot } from '../../client/status/fresh.js';
import { approvalsOf } from '../../signing/evidence.js';
import { digestPrefix, loadSubject, resolveDigest } from '../../signing/subject.js';
import { isDigest } from '../../snapshot/snapshot.js';
import { trustedRootFor } from '../../trust/bundle.js';
import { PREDICATE_TYPES } from '../../trust/statement.js';
import { publicPem } from '../../trust/keys.js';
import type { Policy } from '../../trust/policy.js';
import type { Logged } from '../../trust/verify-bundle.js';
import { saveIn } from '../files.js';
import { print, printJson } from '../output.js';
import { shellWord } from '../signing/wording.js';

export default function (command: Command): void {
  command
    .argument('<server>', "the server's name in the registry")
    .argument('<digest>', "the snapshot's digest, or its start")
    .requiredOption('--out <dir>', 'the folder to write to')
    .option('--json', 'print JSON')
    .action(bundle);
}

async function bundle(
  server: string,
  wanted: string,
  options: { out: string; json?: boolean },
): Promise<void> {
  const prefix = digestPrefix(wanted);
  const home = new Home();
  const subject = await loadSubject(home, server);
  const digest = isDigest(prefix) ? prefix : resolveDigest(prefix, subject);
  const { policy } = subject.status.policy;
  const { state, approvals } = await approvalsOf(home, subject.status, digest);
  const { bytes } = await fetchSnapshot({ digest, home });

  const write = (name: string, content: string | Uint8Array): string => saveIn(options.out, name, content);
  const snapshot = write('snapshot.json', bytes);
  const trustedRoot = write('trusted_root.json', JSON.stringify(trustedRootFor(policy), null, 2));
  const checks = approvals.map((logged, position) => {
    const suffix = position === 0 ? '' : `-${position + 1}`;
    const file = write(`approval${suffix}.sigstore.json`, JSON.stringify(logged.bundle, null, 2));
    const { verifier = '' } = logged.entry;
    const certificate = logged.bundle.verificationMaterial.certificate && new X509Certificate(verifier);
    const key = write(`approver${suffix}.pub`, publicPem(certificate?.publicKey ?? verifier));
    const signer = certificate ? identityOptions(certificate, logged, policy) : ['--key', key];
    const common = ['--trusted-root', trustedRoot, '--type', PREDICATE_TYPES.approval, snapshot];
    return {
      approver: logged.approver,
      command: ['cosign', 'verify-blob-attestation', '--bundle', file, ...signer, ...common],
    };
  });

  if (options.json) {
    printJson({ server, digest, state, approvals: checks });
    return;
  }
  print(`Wrote the files of ${server} ${digest}, which is now ${state}.`);
  print('cosign shows that an approval was signed and logged, not that it still stands.');
  for (const { approver, command } of checks)
    print(`\nSigned by ${approver}:\n  ${command.map(shellWord).join(' ')}`);
}

function identityOptions(certificate: X509Certificate, { approver }: Logged, policy: Policy): string[] {
  const identities = policy.approvers.find(({ name }) => name === approver)?.identities ?? [];
  const named = identities.find(({ subject }) => certificate.subjectAltName?.endsWith(`:${subject}`));
  const { subject = '', issuer = '' } = named ?? identities[0] ?? {};
  return ['--certificate-identity', subject, '--certificate-oidc-issuer', issuer];
}
