import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { identity, ISSUER, startFulcio, withIdentity } from '../support/fulcio.js';
import { organisation, snapshotWith } from '../support/organisation.js';
import { expectRun } from '../support/transcript.js';

const SUBJECT = 'https://ci.example/review.yml';

t.test('keyless signing, through the Fulcio that the policy names', async (t) => {
  const org = await organisation(t);
  const { keyless, requests } = await startFulcio(t);
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  const signer = await org.member('pipeline', 'approver');
  const approve = (env) =>
    signer.run(
      ['approve', 'notes', digest, '--reason', 'Reviewed', '--expires', '1d', '--keyless', '--yes'],
      { env },
    );
  expectRun(t, await approve(identity(SUBJECT)), 2, /policy names no Fulcio/);

  await org.run(['policy', 'edit']);
  const file = join(org.folder, 'policy.yaml');
  writeFileSync(join(org.folder, 'trusted_root.json'), JSON.stringify(keyless.trustedRoot));
  const edited = readFileSync(file, 'utf8')
    .replace(
      /^approvers:\n/m,
      `$&  - name: pipeline\n    identities: [{ issuer: "${ISSUER}", subject: "${SUBJECT}" }]\n`,
    )
    .replace('      - first-approver\n', '$&      - pipeline\n');
  writeFileSync(
    file,
    `${edited}keyless: { fulcioUrl: "${keyless.fulcioUrl}", trustedRoot: trusted_root.json }\n`,
  );
  expectRun(t, await org.run(['policy', 'publish', file, '--yes']), 0, /\+ Fulcio at/);
  t.same(requests, []);

  const bad = await approve({ ...identity(SUBJECT), SIGSTORE_ID_TOKEN: 'secret-but-malformed' });
  expectRun(t, bad, 2, /no usable identity token/);
  t.notMatch(bad.stderr, 'secret-but-malformed');
  for (const stranger of [
    identity(`${SUBJECT}x`),
    identity(SUBJECT.replace('.yml', '-yml')),
    identity(SUBJECT, 'https://other.example'),
  ]) {
    expectRun(t, await approve(stranger), 1, /not an approver/);
  }
  t.same((await org.status('notes')).approvals, []);

  const env = identity(SUBJECT);
  expectRun(t, await approve(env), 0, /1 of 1 \(pipeline\)/);
  expectRun(t, await (await org.member('agent')).run(['verify', 'notes', digest]), 0, /pipeline/);
  expectRun(t, await signer.run(['renew', '--keyless', '--yes'], { env }), 2, /--approver/);
  expectRun(
    t,
    await signer.run(['renew', '--keyless', '--approver', 'pipeline', '--yes'], { env }),
    0,
    /Approved/,
  );
  expectRun(
    t,
    await signer.run(['revoke', 'notes', '--reason', 'Over', '--keyless', '--yes'], { env }),
    0,
    /Revoked/,
  );
});

t.test('a certificate from an authority that the policy does not trust is refused', async (t) => {
  const org = await organisation(t);
  const [trusted, other] = [await startFulcio(t), await startFulcio(t)];
  await org.publish(
    withIdentity({ ...trusted.keyless, fulcioUrl: other.keyless.fulcioUrl }, 'pipeline', SUBJECT),
  );
  const digest = await org.file('notes', snapshotWith({ search: 'Finds.' }));
  const words = ['approve', 'notes', digest, '--reason', 'Reviewed', '--keyless', '--yes'];
  expectRun(t, await org.run(words, { env: identity(SUBJECT) }), 1, /does not verify/);
});
