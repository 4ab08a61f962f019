import t from 'tap';
import { resolveDigest } from '../../src/signing/subject.js';
import { FIRST, organisation, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

const TOOLS = { search: 'Finds notes.', remove: 'Deletes a note.' };
const approve = (digest, ...more) => ['approve', 'notes', digest, '--reason', 'Reviewed', '--yes', ...more];

t.test('approve shows the snapshot, and signs the chosen terms', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith(TOOLS, { command: 'notes-server', args: ['--safe'] }));
  const options =
    '--expires 30d --exclude tool:remove --on-drift isolate --match exact --refresh 30s --allow sampling --allow method:notes/sync --ticket CHG-1';
  const result = await org.run(approve(digest, ...options.split(' ')));
  expectRun(
    t,
    result,
    0,
    /Finds notes/,
    /notes-server --safe/,
    /exclude tool:remove/,
    /Approved notes/,
    /proof verified/,
  );
  const [{ approval }] = (await org.status('notes')).approvals;
  t.hasStrict(approval, { digest, reason: 'Reviewed', ticket: 'CHG-1', requester: FIRST });
  t.strictSame(approval.terms, {
    exclude: ['tool:remove'],
    onDrift: 'isolate',
    match: 'exact',
    refresh: 30,
    allow: ['method:notes/sync', 'sampling'],
  });
  t.equal(Date.parse(approval.expiresAt) - Date.parse(approval.signedAt), 30 * 86_400_000);
});

t.test('approve signs nothing when anything is wrong', async (t) => {
  const org = await organisation(t);
  const digest = await org.file('notes', snapshotWith(TOOLS));
  const cases = [
    [approve(digest, '--exclude', 'tool:delete'), /names nothing/],
    [approve(digest, '--exclude', 'Remove'), /Did you mean "tool:remove"/],
    [approve(digest, '--allow', 'prompt:none'), /names nothing/],
    [approve(digest, '--allow', 'method:*'), /no wildcard/],
    [approve(digest, '--on-drift', 'ignore'), /halt or isolate/],
    [approve(digest, '--refresh', '30'), /a unit/],
    [approve(digest, '--expires', '91d'), /at most 90d/],
    [approve(digest, '--reason', ' '), /reason must be text/],
    [approve(digest, '--terms-of', 'nobody'), /no standing approval/],
    [approve(digest.slice(0, 20)), /whole digest/],
    [approve(digest).with(1, 'nodes'), /nodes has no request/],
    [approve(digest).slice(0, -1), /no terminal.*--yes/],
  ];
  for (const [words, message] of cases) expectRun(t, await org.run(words, { input: 'y\n' }), 2, message);
  for (const [passphrase, message] of [
    ['', /no terminal.*passphrase/],
    ['not the passphrase', /passphrase is wrong/],
  ]) {
    expectRun(t, await org.run(approve(digest), { env: { TOOLVOUCH_PASSPHRASE: passphrase } }), 2, message);
  }
  expectRun(
    t,
    await org.run(approve(digest, '--key', `${org.home.keysFolder}/root.key`)),
    1,
    /under no approver/,
  );
  t.equal((await org.status('notes')).checkpoint.size, 1);
  await org.stop();
  expectRun(t, await org.run(approve(digest)), 3, /registry/);
});

t.test('a quorum of two needs two people and equal terms', async (t) => {
  const org = await organisation(t);
  const second = await org.addApprover('second-approver', { quorum: 2 });
  const digest = await org.file('notes', snapshotWith(TOOLS));
  const first = await org.run(approve(digest, '--exclude', 'tool:remove'));
  expectRun(t, first, 0, /not approved yet/, /1 of 2/);
  expectRun(t, await org.run(approve(digest, '--exclude', 'tool:remove')), 0, /not approved yet/);
  expectRun(t, await second.run(approve(digest)), 0, /equal terms make a quorum/, /not approved yet/);
  t.same((await org.status('notes')).verdict.approved, []);

  const printed = /toolvouch (approve .*)/.exec(first.stdout)[1].split(' ');
  const done = await second.run([...printed, '--yes']);
  expectRun(t, done, 0, /Added tool:search/, /Approved notes/, /2 of 2 \(first-approver, second-approver\)/);
  t.same((await org.status('notes')).verdict.approved[0].terms.exclude, ['tool:remove']);
});

t.test("the server's rule says who approves, for how long, and whether the requester may", async (t) => {
  const org = await organisation(t);
  const second = await org.addApprover('second-approver');
  const third = await org.addApprover('third-approver');
  const strict = {
    servers: 'note*',
    approvers: [FIRST, 'second-approver'],
    maxApprovalSeconds: 3600,
    requesterMayApprove: false,
  };
  await org.publish(({ rules }) => ({ rules: [{ ...rules[0], ...strict }, ...rules] }));
  const digest = await org.file('notes', snapshotWith(TOOLS));
  expectRun(t, await org.run(approve(digest)), 1, /made the request/);
  expectRun(t, await third.run(approve(digest)), 1, /not an approver of notes/);
  expectRun(t, await second.run(approve(digest)), 0, /Approved/);
  const [{ signedAt, expiresAt }] = (await org.status('notes')).verdict.approved;
  t.equal(expiresAt - signedAt, 3_600_000);
});

t.test('diff compares with the last approval that was not revoked', async (t) => {
  const org = await organisation(t);
  expectRun(t, await org.run(['diff', 'notes']), 2, /no waiting request/);
  const approved = await org.file('notes', snapshotWith(TOOLS));
  await org.approve('notes', approved);
  const changed = await org.file('notes', snapshotWith({ ...TOOLS, search: 'Finds notes.\u200B\u001B[2J' }));
  const shown = expectRun(
    t,
    await org.run(['diff', 'notes']),
    0,
    /Changed tool:search/,
    /U\+200B/,
    approved,
    changed,
  );
  t.notOk(shown.stdout.includes('\u001B') || shown.stdout.includes('Deletes a note'));
  expectRun(t, await org.run(['diff', 'notes', '--all']), 0, /Deletes a note/);
  const json = async () =>
    JSON.parse((await org.run(['diff', 'notes', changed.slice(7, 15).toUpperCase(), '--json'])).stdout);
  t.hasStrict(await json(), { server: 'notes', digest: changed, baseline: approved });
  await org.revoke('notes', approved);
  t.equal((await json()).baseline, null);
});

t.test('a prefix of two digests is refused', async (t) => {
  const requests = ['a', 'b'].map((last) => ({ digest: `sha256:${last.padStart(64, '0')}` }));
  const subject = { status: { server: 'notes', approvals: [], verdict: { ended: [] } }, requests };
  t.throws(() => resolveDigest('000000', subject), /starts 2 digests/);
  t.equal(resolveDigest(requests[1].digest, subject), requests[1].digest);
});
