import { parseCheckpoint } from '../../src/log/checkpoint.js';
import { payloadId, signEnvelope } from '../../src/trust/envelope.js';
import { publicPem } from '../../src/trust/keys.js';
import { encodePolicy } from '../../src/trust/policy.js';
import { report, send, startNewLog } from '../support/evidence.js';
import { FIRST, newKey, SECOND } from '../support/registry.js';

/** Ten entries of one log under one key: each kind, with a quorum of two from entry 6. */
export async function plainHistory(r) {
  const [one, two, other] = [
    await r.file('notes', 'Finds.'),
    await r.file('notes', 'Finds more.'),
    await r.file('mail', 'Sends.'),
  ];
  await r.approve('notes', one, { ticket: 'SEC-1' });
  await r.reject('notes', two);
  await r.approve('mail', other, { by: SECOND });
  await send(r.api, report(r, [{ digest: one, count: 3 }]));
  await send(r.api, report(r, [{ digest: other, outcome: 'changed' }], { server: 'mail' }));
  await r.registry.usage.commit();
  await r.revoke('mail');
  await r.publish((policy) => (policy.rules[0].quorum = 2));
  await r.approve('notes', one, { by: SECOND });
  await r.approve('mail', other);
  await send(r.api, report(r, [{ digest: one, count: 4 }]));
  await r.registry.usage.commit();
  return { one, two, other };
}

/** Every key is replaced, an approver leaves, and a new log starts. Returns what stands at the end. */
export async function eventfulHistory(r) {
  const [kept, departed, revoked] = [
    await r.file('kept', 'One.'),
    await r.file('departed', 'Two.'),
    await r.file('revoked', 'Three.'),
  ];
  await r.approve('departed', departed, { by: SECOND });
  await r.approve('revoked', revoked);
  const { bundle } = await r.revoke('revoked', revoked, { by: SECOND });
  await send(r.api, report(r));
  await r.registry.usage.commit();
  const logKey = await r.api.createLogKey();
  await r.publish((policy) => (policy.log.key = logKey));
  r.keys[FIRST] = newKey();
  await r.publish((policy) => {
    policy.approvers = [{ name: FIRST, keys: [publicPem(r.keys[FIRST])], identities: [] }];
    policy.rules[0].approvers = [FIRST];
  });
  await r.approve('kept', kept);
  const beforeNewLog = await r.api.checkpoint();
  await startNewLog(r, [{ id: payloadId(bundle.dsseEnvelope), server: 'revoked', digest: revoked }]);
  await send(r.api, report(r));

  const root = newKey();
  const policy = {
    ...r.policy(),
    version: r.policy().version + 1,
    roots: { threshold: 1, keys: [publicPem(root)] },
  };
  const [byOld, byNew] = [r.keys.root, root].map((key) => signEnvelope(encodePolicy(policy), key));
  await r.api.publishPolicy({ ...byOld, signatures: [...byOld.signatures, ...byNew.signatures] });
  return { kept, policy, beforeNewLog, oldSize: parseCheckpoint(beforeNewLog).size };
}
