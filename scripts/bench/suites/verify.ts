// Warm verify() beside one @sigstore/verify check of the same bundle, and the audit's check of one entry.
import { createPublicKey } from 'node:crypto';
import { bundleFromJSON } from '@sigstore/bundle';
import { TrustedRoot } from '@sigstore/protobuf-specs';
import { toSignedEntity, toTrustMaterial, Verifier } from '@sigstore/verify';
import { trustedRootFor } from '../../../src/trust/bundle.js';
import { openEntry, verifyBundle } from '../../../src/trust/verify-bundle.js';
import { FIRST, startRegistry } from '../../../test/support/registry.js';
import { lifetime, printTable, sideBySide } from '../measure.js';

// One warm call is too short for the clock.
const BATCH = 1000;

export default async function warmVerify() {
  const { verify } = await import('../../../dist/client.js');
  const run = lifetime();
  const registry = await startRegistry(run);
  try {
    const digest = await registry.file('github', 'Searches.');
    const { bundle } = await registry.approve('github', digest);
    const policy = registry.policy();
    const { entry, loggedAt } = verifyBundle(bundle, policy, new Date());
    const key = { publicKey: createPublicKey(registry.keys[FIRST]), validFor: () => true };
    const verifier = new Verifier(toTrustMaterial(TrustedRoot.fromJSON(trustedRootFor(policy)), () => key));
    const options = { server: 'github', digest, home: registry.home().folder };
    await verify(options);

    const times = await sideBySide(
      {
        plain: () => verifier.verify(toSignedEntity(bundleFromJSON(bundle))),
        entry: () => openEntry(entry, policy, loggedAt),
        async batch() {
          for (let call = 0; call < BATCH; call++) await verify(options);
        },
      },
      { warmUp: 200, rounds: 10, perRound: 50 },
    );
    const row = (name, time) => [name, time * 1000, times.plain / time];
    printTable(
      ['Check', 'Time (µs)', 'Times as fast'],
      [
        row('@sigstore/verify', times.plain),
        row('verify(), warm', times.batch / BATCH),
        row('One entry of a replayed log', times.entry),
      ],
    );
  } finally {
    await run.end();
  }
}
