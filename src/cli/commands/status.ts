import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { formatExport } from '../../client/status/exported.js';
import { fetchSnapshot, fetchStatus, type FreshStatus } from '../../client/status/fresh.js';
import { RegistryLink } from '../../client/status/registry-link.js';
import { revealLine } from '../../snapshot/hidden.js';
import { isReached, type Quorum } from '../../trust/quorum.js';
import { checkFresh } from '../../trust/verify-status.js';
import { expiryWarnings } from '../../trust/warnings.js';
import { writing } from '../files.js';
import { notify, print, printJson, printTable } from '../output.js';

export default function status(command: Command): void {
  command
    .argument('<server>', "the server's name")
    .option(
      '--out <file>',
      'save the status and the approved snapshots, for TOOLVOUCH_STATUS on another host',
    )
    .option('--json', 'print JSON')
    .action(async (server: string, { out, json }: { out?: string; json?: boolean }) => {
      const home = new Home();
      const fresh = await fetchStatus({ server, home });
      const now = new Date();
      const expiresAt = new Date(checkFresh(fresh, now, out !== undefined));
      if (out !== undefined) await save(fresh, home, out);
      if (json) printJson(summaryOf(fresh, expiresAt));
      else show(fresh, expiresAt);
      if (out !== undefined) notify(`Saved ${out}. On the other host, set TOOLVOUCH_STATUS to its path.`);
      for (const warning of expiryWarnings(fresh.policy.policy, server, fresh.verdict.approved, now))
        notify(warning);
    });
}

async function save({ envelope, verdict }: FreshStatus, home: Home, path: string): Promise<void> {
  const policies = await new RegistryLink(home, home.trust().registry).policies(0);
  const digests = [...new Set(verdict.approved.map(({ digest }) => digest))];
  const snapshots = await Promise.all(
    digests.map(async (digest) => (await fetchSnapshot({ digest, home })).bytes.toString()),
  );
  const text = formatExport({ status: envelope, policies, snapshots });
  await writing(path, () => writeFile(path, text));
}

function summaryOf(fresh: FreshStatus, expiresAt: Date): object {
  const { server, issuedAt, checkpoint, verdict } = fresh;
  const brief = (quorum: Quorum): object => ({ ...quorum, approvals: undefined });
  return {
    server,
    issuedAt,
    expiresAt,
    policyVersion: fresh.policy.policy.version,
    checkpoint,
    approved: verdict.approved.map(brief),
    partial: verdict.partial.map(brief),
    ended: verdict.ended,
    revoked: verdict.revoked,
    observing: verdict.observing,
    revocations: fresh.revocations.map(({ id, digest, statement }) => ({
      id,
      digest,
      signedAt: statement?.signedAt,
      reason: statement?.reason,
    })),
  };
}

function show({ server, policy, checkpoint, verdict, revocations }: FreshStatus, expiresAt: Date): void {
  print(
    `Status of ${server}: policy ${policy.policy.version}, log size ${checkpoint.size}, valid until ${expiresAt.toISOString()}.`,
  );
  if (verdict.observing) print('Observe mode is on: guards refuse only what is revoked.');
  const rows = [
    ...[...verdict.approved, ...verdict.partial].map(({ digest, approvers, needed, expiresAt: end }) => [
      digest,
      isReached({ approvers, needed }) ? 'approved' : `${approvers.length} of ${needed}`,
      approvers.join(', '),
      end.toISOString(),
    ]),
    ...verdict.ended.map(({ digest, code }) => [digest, code, '', '']),
  ];
  if (rows.length > 0) printTable(['DIGEST', 'STATE', 'APPROVERS', 'EXPIRES'], rows);
  else print(`Nothing is approved. File a request with \`toolvouch capture ${server}\`.`);
  for (const { digest, statement } of revocations) {
    if (statement)
      print(
        `Revoked ${digest ?? 'the whole server'} at ${statement.signedAt}: ${revealLine(statement.reason)}`,
      );
  }
}
