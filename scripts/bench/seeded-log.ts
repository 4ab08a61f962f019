// A long log, appended without the registry's checks: the audit that follows is what shows it to be sound.
import { WholeTree } from '../../src/audit/tree.js';
import { leafHash } from '../../src/log/hash.js';
import { decisionDraft } from '../../src/registry/log/rows.js';
import { append, loadHashes } from '../../src/registry/log/tree.js';
import { storeSnapshot } from '../../src/registry/requests/snapshots.js';
import { digestOf } from '../../src/snapshot/snapshot.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { encodeDecision, type Decision } from '../../src/trust/decision.js';
import { leafOf } from '../../src/trust/entry.js';
import { payloadId, signEnvelope } from '../../src/trust/envelope.js';
import { publicPem } from '../../src/trust/keys.js';
import { DAY, FIRST, SECOND, snapshotOf, startRegistry } from '../../test/support/registry.js';

/** What befalls each server, in turn. Every approval is of a new digest, and all but one still stand. */
const KINDS = [...Array(7).fill('approval'), 'rejection', 'revocation', 'approval'];

export async function seededLog(life, entries: number) {
  const started = await startRegistry(life);
  const { registry, keys } = started;
  const { head, db } = await registry.view();
  const { policy, log } = head;
  const tree = new WholeTree(policy.log.origin);
  const first = { level: 0, index: 0 };
  tree.append((await loadHashes(db, log, [first]))(first));
  const servers = Math.ceil(entries / KINDS.length);
  const verifiers = { [FIRST]: publicPem(keys[FIRST]), [SECOND]: publicPem(keys[SECOND]) };

  async function appendNext(db) {
    const position = tree.size;
    const [server, release] = [`server-${position % servers}`, Math.floor(position / servers)];
    const kind = KINDS[release];
    const bytes = snapshotOf(`Release ${kind === 'revocation' ? 0 : release} of ${server}.`);
    const now = new Date();
    const decision = {
      ...{ kind, organisation: policy.organisation, server, digest: digestOf(bytes) },
      ...{ reason: `Reviewed release ${release}.`, ticket: `SEC-${position}`, signedAt: now.toISOString() },
      checkpoint: { origin: policy.log.origin, size: position, root: tree.rootAt(position) },
      ...(kind === 'approval' && {
        expiresAt: new Date(now.getTime() + 90 * DAY).toISOString(),
        ...{ terms: DEFAULT_TERMS, revocations: [], requester: 'developer' },
      }),
    } as Decision;
    const approver = release % 2 ? SECOND : FIRST;
    const envelope = signEnvelope(encodeDecision(decision), keys[approver]);
    const entry = { envelope, verifier: verifiers[approver] };
    const draft = decisionDraft({ entry, decision, approver, id: payloadId(envelope) }, policy, now);
    await append(db, { log, size: position }, draft, tree.hashOf);
    tree.append(leafHash(leafOf(entry)));
    if (kind === 'approval') await storeSnapshot(db, decision.digest, bytes);
  }

  await registry.store.writeAtLength(async (db) => {
    while (tree.size < entries) await appendNext(db);
  });
  return started;
}
