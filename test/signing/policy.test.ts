import { copyFileSync, cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fetchPolicy } from '../../src/client/status/fresh.js';
import { keyLine } from '../../src/signing/key-text.js';
import { publicPem } from '../../src/trust/keys.js';
import { rootFingerprint } from '../../src/trust/trust-file.js';
import { organisation, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

async function edit(org, change) {
  const file = join(org.folder, 'policy.yaml');
  rmSync(file, { force: true });
  await org.run(['policy', 'edit']);
  writeFileSync(file, change(readFileSync(file, 'utf8')));
  return file;
}

async function approved(org, server = 'notes', options = {}) {
  const digest = await org.file(server, snapshotWith({ search: 'Finds.' }));
  await org.approve(server, digest, options);
  return digest;
}

const version = async (org) => (await fetchPolicy({ home: org.home })).policy.version;

t.test('edit, diff and publish', async (t) => {
  const org = await organisation(t);
  const file = await edit(org, (text) => text.replace('maxApproval: 90d', 'maxApproval: 30d  # our rule'));
  expectRun(t, await org.run(['policy', 'edit']), 2, /already exists/);
  expectRun(t, await org.run(['policy', 'diff', file]), 0, /- rule for \*.*90d.*\n\+ rule for \*.*30d/);
  const { changes } = JSON.parse((await org.run(['policy', 'diff', file, '--json'])).stdout);
  t.match(changes.at(-1), { change: 'added', text: /at most 30d/ });
  expectRun(t, await org.run(['policy', 'publish', file]), 2, /--yes/);
  expectRun(
    t,
    await org.run(['policy', 'publish', file, '--yes', '--key', join(org.home.keysFolder, 'approver.key')]),
    2,
    /root key of neither/,
  );
  t.equal(await version(org), 1);
  expectRun(t, await org.run(['policy', 'publish', file, '--yes']), 0, /Published policy 2/);
  t.match(JSON.parse((await org.run(['policy', '--json'])).stdout), {
    version: 2,
    rules: [{ maxApprovalSeconds: 30 * 86_400 }],
  });
  expectRun(t, await org.run(['policy', 'publish', file, '--yes']), 2, /the next is 3/);
});

t.test('root keys on separate machines, and rotations that an agent far behind follows', async (t) => {
  const org = await organisation(t);
  const digest = await approved(org);
  const [agent, neverRan] = [await org.member('agent'), await org.member('never-ran')];
  expectRun(t, await agent.run(['verify', 'notes', digest]), 0);
  const firstFingerprint = rootFingerprint(org.home.trust().roots);

  // Each holder has the first trust.json and a key: no token, and so no registry.
  const holders = [org.machine('holder-1'), org.machine('holder-2')];
  const lines = [];
  for (const { home } of holders) {
    mkdirSync(home.folder);
    copyFileSync(org.home.trustFile, home.trustFile);
    lines.push(`    - ${keyLine(publicPem(await org.createKey(home, 'root')))}\n`);
  }
  const file = await edit(org, (text) =>
    text.replace(/threshold: 1\n {2}keys:\n.*\n/, `threshold: 2\n  keys:\n${lines.join('')}`),
  );
  const started = await org.run(['policy', 'publish', file, '--yes', '--out', 'two.json']);
  expectRun(
    t,
    started,
    0,
    /not published yet/,
    /1 of the 1 needed from the current.*0 of the 2 needed from the new/,
  );
  expectRun(
    t,
    await holders[0].run(['policy', 'sign', 'two.json', '--yes']),
    0,
    /- root key/,
    /1 of the 2 needed/,
  );
  expectRun(
    t,
    await holders[0].run(['policy', 'sign', 'two.json', '--yes']),
    2,
    /no root key whose signature is still needed/,
  );
  expectRun(t, await org.run(['policy', 'publish', 'two.json', 'two.json']), 1, /1 of the 2 needed/);
  expectRun(t, await holders[1].run(['policy', 'sign', 'two.json', '--yes']), 0);
  expectRun(
    t,
    await org.run(['policy', 'publish', 'two.json']),
    0,
    /Published policy 2/,
    /Newcomers join with/,
  );

  // The first root key now counts for nothing. The holders sign copies side by side.
  expectRun(
    t,
    await org.run(['policy', 'rotate-log-key', '--out', 'three.json']),
    0,
    /\+ log key/,
    /0 of the 2 needed/,
  );
  for (const [position, holder] of holders.entries()) {
    expectRun(
      t,
      await holder.run(['policy', 'sign', 'three.json', '--yes', '--out', `copy-${position}.json`]),
      0,
    );
  }
  expectRun(t, await org.run(['policy', 'publish', 'copy-0.json', 'copy-1.json']), 0, /Published policy 3/);

  for (const behind of [agent, neverRan]) {
    expectRun(t, await behind.run(['policy']), 0, /version 3/);
    expectRun(t, await behind.run(['verify', 'notes', digest]), 0);
  }
  const newcomer = org.machine('newcomer');
  await newcomer.run(['join', org.url, '--fingerprint', firstFingerprint], { input: agent.home.token() });
  t.same(newcomer.home.trust(), org.home.trust());
  t.equal(newcomer.home.trust().minPolicyVersion, 3);
});

t.test('a proposal cannot hide its change behind a forged current policy', async (t) => {
  const org = await organisation(t);
  const courier = await org.member('courier', 'approver');
  await courier.run(['policy', 'observe', '*', '--until', '2999-01-01', '--out', 'proposal.json']);
  const path = join(org.folder, 'proposal.json');
  const proposal = JSON.parse(readFileSync(path, 'utf8'));
  const forged = Buffer.from(proposal.policy.payload, 'base64')
    .toString()
    .replace('"version":2', '"version":1');
  proposal.history[0].payload = Buffer.from(forged).toString('base64');
  writeFileSync(path, JSON.stringify(proposal));
  expectRun(t, await org.run(['policy', 'sign', path, '--yes']), 1, /invalid/);
});

t.test("a retired approver's approvals stand, and a compromised one's end", async (t) => {
  const org = await organisation(t);
  const second = await org.addApprover('second-approver');
  const digest = await approved(org, 'notes', { by: 'second-approver' });
  const standing = async () => (await org.status('notes')).verdict.approved.length;
  expectRun(t, await org.run(['policy', 'retire', 'second', '--yes']), 2, /no approver second\./);
  expectRun(t, await org.run(['policy', 'retire', 'second-approver', '--yes']), 0);
  t.equal(await standing(), 1);
  expectRun(
    t,
    await second.run(['approve', 'notes', digest, '--reason', 'Again', '--yes']),
    1,
    /has retired/,
  );
  expectRun(
    t,
    await org.run(['policy', 'compromised', 'second-approver', '--yes']),
    0,
    /Every approval by second-approver ends/,
  );
  t.equal(await standing(), 0);
});

t.test('observe mode has a pattern and an end', async (t) => {
  const org = await organisation(t);
  const observing = async (server) => (await org.status(server)).verdict.observing;
  const observe = (until) => org.run(['policy', 'observe', 'pilot-*', '--until', until, '--yes']);
  expectRun(t, await observe('01/02/2999'), 2, /such as 2030-01-31/);
  expectRun(t, await observe('2001-01-01'), 2, /in the past/);
  expectRun(t, await observe('2M'), 2, /or a duration such as 14d/);
  expectRun(t, await observe('14d'), 0);
  const [{ until }] = (await org.status('notes')).policy.policy.observe;
  t.equal(Math.round((Date.parse(until) - Date.now()) / 3_600_000), 14 * 24);
  expectRun(t, await observe('2999-01-01'), 0);
  t.same([await observing('pilot-notes'), await observing('notes')], [true, false]);
  expectRun(t, await org.run(['revoke', 'pilot-unknown', '--reason', 'Malicious', '--yes']), 0);
  expectRun(t, await org.run(['policy', 'enforce', 'pilot-*', '--yes']), 0);
  t.notOk(await observing('pilot-notes'));
});

t.test('a new log is the way back from an old backup, and revives nothing that was revoked', async (t) => {
  const org = await organisation(t);
  const digest = await approved(org, 'kept');
  for (const server of ['revoked-early', 'revoked-late']) await approved(org, server);
  await org.revoke('revoked-early');
  const { data } = org.location;
  await org.stop();
  cpSync(data, `${data}-backup`, { recursive: true });
  await org.start();
  expectRun(t, await org.run(['revoke', 'revoked-late', '--reason', 'Malicious', '--yes']), 0);
  expectRun(t, await org.run(['policy', 'renew', '--yes']), 0, /Published policy 2/);
  await org.stop();
  rmSync(data, { recursive: true });
  renameSync(`${data}-backup`, data);
  await org.start();

  expectRun(t, await org.run(['diff', 'revoked-late']), 3, /stale/);
  const result = await org.run(['policy', 'new-log', '--yes']);
  expectRun(
    t,
    result,
    0,
    /carried revocation of revoked-early/,
    /carried revocation of revoked-late/,
    /kept only.*size 5/,
    /Published policy 3/,
  );
  const agent = await org.member('agent');
  expectRun(t, await agent.run(['verify', 'kept', digest]), 0);
  for (const server of ['revoked-early', 'revoked-late'])
    expectRun(t, await agent.run(['verify', server, digest]), 1, /revoked/);
});
