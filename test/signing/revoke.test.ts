import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { until } from '../support/cli.js';
import { organisation, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

const WHY = ['--reason', 'Not trusted', '--yes'];

t.test('revoke ends a digest or a server, and names what still stands', async (t) => {
  const org = await organisation(t);
  const older = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  const newer = await org.file('notes', snapshotWith({ search: 'Finds more.' }));
  for (const digest of [older, newer]) await org.approve('notes', digest);
  const standing = async () => (await org.status('notes')).verdict.approved.map(({ digest }) => digest);

  expectRun(t, await org.run(['revoke', 'nodes', ...WHY]), 2, /knows no server nodes/);
  expectRun(
    t,
    await org.run(['revoke', 'notes', `sha256:${'0'.repeat(64)}`, ...WHY]),
    2,
    /no request or approval/,
  );
  expectRun(t, await org.run(['revoke', 'notes', '', ...WHY]), 2, /A digest is/);
  expectRun(t, await org.run(['revoke', 'notes', '--reason', 'Not trusted']), 2, /--yes/);
  t.same(await standing(), [newer, older]);

  expectRun(
    t,
    await org.run(['revoke', 'notes', newer.slice(0, 19), ...WHY]),
    0,
    new RegExp(`still stand.*\n  ${older}`),
  );
  t.same(await standing(), [older]);
  expectRun(t, await org.run(['revoke', 'notes', ...WHY]), 0, /No approval of notes stands/);
  t.same(await standing(), []);

  const again = await org.run(['approve', 'notes', newer, '--reason', 'Cleared', '--yes']);
  expectRun(t, again, 0, /Revoked +this digest.*Not trusted/, /Revoked +the whole server/, /Approved/);
  t.same(await standing(), [newer]);
});

t.test('one approver revokes what two approved', async (t) => {
  const org = await organisation(t);
  const second = await org.addApprover('second-approver', { quorum: 2 });
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  await org.approve('notes', digest);
  await org.approve('notes', digest, { by: 'second-approver' });
  expectRun(t, await second.run(['revoke', 'notes', digest, ...WHY]), 0);
  expectRun(t, await org.run(['verify', 'notes', digest]), 1, /revoked/);
});

t.test('reject closes a request and revokes nothing', async (t) => {
  const org = await organisation(t);
  const approved = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  await org.approve('notes', approved);
  const waiting = await org.file('notes', snapshotWith({ search: 'Leaks.' }));
  expectRun(t, await org.run(['reject', 'notes', waiting, ...WHY]), 0, /Rejected notes/);
  t.same((await org.api.requests()).items, []);
  expectRun(t, await org.run(['reject', 'notes', approved, ...WHY]), 0, /still approved/);
  t.equal((await org.status('notes')).verdict.approved.length, 1);
});

t.test('bundle writes any logged approval, and says whether it stands', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  const bundle = (...more) => org.run(['bundle', 'notes', digest, '--out', 'files', ...more]);
  expectRun(t, await bundle(), 1, /holds no approval/);
  await org.approve('notes', digest);
  t.equal(JSON.parse((await bundle('--json')).stdout).state, 'approved');
  t.same(readdirSync(join(org.folder, 'files')), [
    'approval.sigstore.json',
    'approver.pub',
    'snapshot.json',
    'trusted_root.json',
  ]);
  await org.revoke('notes');
  expectRun(t, await bundle(), 0, /now revoked/, /cosign verify-blob-attestation/);
});

t.test('a server is revoked while the policy has lapsed, and stays so under the next', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  await org.approve('notes', digest);
  await org.publish(() => ({}), 3);
  await until(() =>
    org.status('notes').then(
      () => false,
      ({ code }) => code === 'expired',
    ),
  );
  expectRun(t, await org.run(['revoke', 'notes', ...WHY]), 0, /Revoked notes/);
  await org.publish(() => ({}), 3600);
  expectRun(t, await org.run(['verify', 'notes', digest]), 1, /revoked/);
});
