import t from 'tap';
import { organisation, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

const DAY = 86_400;
const daysLeft = ({ expiresAt }) => Math.round((expiresAt - Date.now()) / 1000 / DAY);

async function approved(org, server, description, options, launch = null) {
  const digest = await org.file(server, snapshotWith({ search: description, remove: 'Deletes.' }, launch));
  await org.approve(server, digest, options);
  return digest;
}

t.test('renew signs again what expires soon, with the same terms, and nothing else', async (t) => {
  const org = await organisation(t);
  const soon = { seconds: 3 * DAY };
  await approved(org, 'due', 'Finds.', { ...soon, terms: { exclude: ['tool:remove'] } });
  await approved(org, 'later', 'Finds.', { seconds: 30 * DAY });
  await org.revoke('revoked', await approved(org, 'revoked', 'Finds.', soon));
  await approved(org, 'replaced', 'Finds.', soon);
  await approved(org, 'replaced', 'Finds more.', soon);
  await approved(org, 'two-launches', 'Finds.', soon, { url: 'https://one.example/' });
  await approved(org, 'two-launches', 'Finds.', soon, { url: 'https://two.example/' });
  const left = async (server) => (await org.status(server)).verdict.approved.map(daysLeft);

  expectRun(t, await org.run(['renew']), 2, /--yes/);
  const plan = JSON.parse((await org.run(['renew', '--json'])).stdout);
  t.same(plan.map(({ server }) => server).sort(), [
    'due',
    'replaced',
    'replaced',
    'two-launches',
    'two-launches',
  ]);
  t.same(await left('due'), [3], 'listing signs nothing');

  expectRun(t, await org.run(['renew', '--yes']), 0, /a newer digest replaced it/);
  t.same(await left('due'), [90]);
  t.same((await org.status('due')).verdict.approved[0].terms.exclude, ['tool:remove']);
  t.same(await left('later'), [30]);
  t.same(await left('revoked'), []);
  t.same(await left('replaced'), [90, 3]);
  t.same(await left('two-launches'), [90, 90]);

  expectRun(
    t,
    await org.run(['renew', 'later', '--within', '31d', '--expires', '1y', '--yes']),
    2,
    /at most 90d/,
  );
  expectRun(t, await org.run(['renew', 'later', '--within', '31d', '--expires', '60d', '--yes']), 0);
  t.same(await left('later'), [60]);
});

t.test('each member of a quorum renews their own approval', async (t) => {
  const org = await organisation(t);
  const second = await org.addApprover('second-approver', { quorum: 2 });
  const third = await org.addApprover('third-approver');
  const digest = await approved(org, 'notes', 'Finds.', { seconds: DAY });
  await org.approve('notes', digest, { seconds: DAY, by: 'second-approver' });
  const left = async () => daysLeft((await org.status('notes')).verdict.approved[0]);

  expectRun(t, await third.run(['renew', '--yes']), 0, /you did not approve it/);
  expectRun(t, await org.run(['renew', '--yes']), 0);
  expectRun(t, await org.run(['renew', '--yes']), 0, /Nothing that you need to renew/);
  t.equal(await left(), 1);
  expectRun(t, await second.run(['renew', '--yes']), 0);
  t.equal(await left(), 90);
});
