// Warm verify() beside one @sigstore/verify check of the same bundle, and the audit's check of one entry.
import { createPublicKey } from 'node:crypto';
import { bundleFromJSON } from '@sigstore/bundle';
import { TrustedRoot } from '@sigstore/protobuf-specs';
import { toSignedEntity, toTrustMaterial, Verifier } from '@sigstore/verify';
import { trustedRootFor } from '../../../src/trust/bundle.js';
import { openEntry, verifyBundle } from '../../../src/trust/verify-bundle.js';
import { FIRST, startRegistry } from '../../../test/support/registry.js';

const ROUNDS = 7;

/** The median, in microseconds. */
async function timeOf(work, calls) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    for (let call = 0; call < calls; call++) await work();
    rounds.push(((performance.now() - start) * 1000) / calls);
  }
  return rounds.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
}

export default async function warmVerify() {
  const { verify } = await import('../../../dist/client.js');
  const teardowns = [];
  const registry = await startRegistry({ teardown: (work) => teardowns.push(work) });
  try {
    const digest = await registry.file('github', 'Searches.');
    const { bundle } = await registry.approve('github', digest);
    const policy = registry.policy();
    const { entry, loggedAt } = verifyBundle(bundle, policy, new Date());
    const key = { publicKey: createPublicKey(registry.keys[FIRST]), validFor: () => true };
    const verifier = new Verifier(toTrustMaterial(TrustedRoot.fromJSON(trustedRootFor(policy)), () => key));
    const options = { server: 'github', digest, home: registry.home().folder };
    await verify(options);

    const plain = await timeOf(() => verifier.verify(toSignedEntity(bundleFromJSON(bundle))), 300);
    const row = (time) => ({
      'µs a call': Number(time.toFixed(2)),
      'times as fast': Number((plain / time).toFixed(1)),
    });
    console.table({
      '@sigstore/verify': row(plain),
      'verify(), warm': row(await timeOf(() => verify(options), 100_000)),
      'one entry of a replayed log': row(await timeOf(() => openEntry(entry, policy, loggedAt), 300)),
    });
  } finally {
    for (const teardown of teardowns) await teardown();
  }
}
